using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text.RegularExpressions;

namespace Tercel.Tests
{
    /// <summary>The story that every binding tells the built-in guard.</summary>
    internal static class GuardTests
    {
        public static void ItDecidesAsThroughTheOtherBindings()
        {
            using Vocabulary vocabulary = Vocabulary.Declare("post").Sensors<Post>().Command("stand").Command<Aim>()
                .Command<Run>().Command("strike").Command("pull-alarm").Command<Shout>().Build();
            using Knowledge knowledge = Knowledge.Load("guard", vocabulary);
            using var guards = new Population(vocabulary);
            Agent guard = guards.Add("guard", knowledge, 1);
            guards.Record("story.log");
            var decisions = new List<string>();
            foreach (string line in Lines("story.jsonl"))
            {
                guard.Sense(Post.Parse(line));
                guards.Step();
                decisions.Add(Decision(guard));
            }
            guards.FinishRecording();
            Assert.Sequence(decisions, Lines("decisions.txt"));
        }

        public static void SavingTheGameInEveryTickChangesNothing()
        {
            using Knowledge knowledge = Knowledge.Load("guard");
            using Vocabulary vocabulary = knowledge.GetVocabulary();
            string shared = null, own = null;
            var decisions = new List<string>();
            foreach (string line in Lines("story.jsonl"))
            {
                using var guards = new Population(vocabulary);
                if (shared != null)
                {
                    guards.Restore(shared);
                }
                Agent guard = own == null ? guards.Add("guard", knowledge, 1) : guards.RestoreAgent("guard", knowledge, own);
                guard.Reload(knowledge);
                guard.SenseJson(line);
                guard.Step();
                decisions.Add(Decision(guard));
                (shared, own) = (guards.Snapshot(), guard.Snapshot());
            }
            Assert.Sequence(decisions, Lines("decisions.txt"));
        }

        private static string[] Lines(string file) =>
            Program.Read($"tests/guard/{file}").Split(new[] { '\r', '\n' }, StringSplitOptions.RemoveEmptyEntries);

        private static string Decision(Agent guard) =>
            $"{guard.Stack}:{string.Concat(guard.Commands.Select(command => $" {command.Name}"))}";

        private struct Post : IFields
        {
            private double clock;
            private float health;
            private bool isAtAlarm, isAlarmRinging;
            private Intruder? intruder;

            public static Post Parse(string line)
            {
                string Text(string name) => Regex.Match(line, $"\"{name}\": \"?([^,\"}}]*)").Groups[1].Value;
                float Number(string name) => float.Parse(Text(name), CultureInfo.InvariantCulture);
                bool Flag(string name) => Text(name) == "true";
                return new Post
                {
                    clock = Number("clock"),
                    health = Number("health"),
                    isAtAlarm = Flag("at-alarm"),
                    isAlarmRinging = Flag("alarm-ringing"),
                    intruder = Text("name") == "" ? null : new Intruder
                    {
                        Name = Text("name"),
                        Distance = Number("distance"),
                        IsAttacking = Flag("attacking"),
                        IsEntering = Flag("entering"),
                        IsRude = Flag("rude"),
                    },
                };
            }

            public void Visit(Fields fields)
            {
                fields.Field("clock", ref clock);
                fields.Field("health", ref health);
                fields.Field("at-alarm", ref isAtAlarm);
                fields.Field("alarm-ringing", ref isAlarmRinging);
                fields.Group("intruder", ref intruder);
            }
        }

        private struct Intruder : IFields
        {
            public string Name;
            public float Distance;
            public bool IsAttacking, IsEntering, IsRude;

            public void Visit(Fields fields)
            {
                fields.Field("name", ref Name);
                fields.Field("distance", ref Distance);
                fields.Field("attacking", ref IsAttacking);
                fields.Field("entering", ref IsEntering);
                fields.Field("rude", ref IsRude);
            }
        }

        private struct Aim : ICommand
        {
            private string at;

            public string Name => "aim";

            public void Visit(Fields fields) => fields.Field("at", ref at);
        }

        private struct Run : ICommand
        {
            private string to;

            public string Name => "run";

            public void Visit(Fields fields) => fields.Field("to", ref to);
        }

        private struct Shout : ICommand
        {
            private string words;

            public string Name => "shout";

            public void Visit(Fields fields) => fields.Field("words", ref words);
        }
    }
}
