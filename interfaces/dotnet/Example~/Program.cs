using System;
using System.Collections.Generic;
using Tercel;

const string Source = @"(facts: {""foe"": ""least(e in enemy, e.range)""}, priority: {
    ""flee"": (when: ""health < 30"", hold: ""run()""),
    ""fight"": (when: ""foe"", hold: ""strike(target: foe.id)""),
    ""watch"": (),
})";

using var vocabulary = Vocabulary.Declare("courtyard").Sensors<Senses>().Command<Strike>().Command("run").Build();
using var knowledge = Knowledge.Parse("guard.ron", Source, vocabulary);
using var guards = new Population(vocabulary);
Agent guard = guards.Add("north-gate", knowledge, seed: 1);

var enemies = new List<Enemy>();
for (int tick = 0; tick < 3; tick++)
{
    guard.Sense(new Senses { Health = 100 - 40 * tick, Enemies = enemies });
    guards.Step();
    Console.Write($"{guard.Stack}:");
    foreach (Command command in guard.Commands)
    {
        Console.Write(command.Is(out Strike strike) ? $" strike {strike.Target}" : $" {command.Name}");
    }
    Console.WriteLine();
    enemies.Add(new Enemy { Id = 42 + tick, Range = 1.5f + tick });
}
Console.Write(guard.Why("flee"));

struct Senses : IFields
{
    public float Health;
    public List<Enemy>? Enemies;

    public void Visit(Fields fields)
    {
        fields.Field("health", ref Health);
        fields.Set("enemy", ref Enemies);
    }
}

struct Enemy : IFields
{
    public int Id;
    public float Range;

    public void Visit(Fields fields)
    {
        fields.Field("id", ref Id);
        fields.Field("range", ref Range);
    }
}

struct Strike : ICommand
{
    public int Target;

    public string Name => "strike";

    public void Visit(Fields fields) => fields.Field("target", ref Target);
}
