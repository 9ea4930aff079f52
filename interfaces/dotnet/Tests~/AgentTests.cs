using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Threading;

namespace Tercel.Tests
{
    internal static class AgentTests
    {
        private const string Hauler = @"(
            traits: {""calm"": 1, ""role"": ""'cook'""},
            team: {""strike"": false, ""wage"": 0},
            variables: {""heard"": 0},
            facts: {""load"": ""half(count(crate))""},
            on: {""n in noise"": ""set heard = n.x""},
            priority: {
                ""picket"": (when: ""strike"", hold: ""echo(text: role, real: calm, whole: wage, side: side)""),
                ""haul"": (when: ""load > 0"", pick: ""c in crate by least c.x"", do: ""haul(crate: c.id)"", on_fail: [""print reason"", ""set strike = true""]),
            })";

        public static void ACommandIsAnsweredInALaterTick()
        {
            using Solo solo = StartHauler();
            Assert.Equal("haul", solo.Step());
            Command command = solo.Agent.Commands[0];
            Assert.Equal((true, 2L), (command.Is(out Haul haul), haul.Crate));
            Assert.Equal(false, command.Is(out Everything _));
            Assert.Contains("\"crate\":2", solo.Agent.Commands.ToString());
            CommandId first = CommandId.Parse(command.Id.ToString());

            solo.Step();
            Assert.Throws<InvalidOperationException>("earlier step", () => _ = command.Name);
            solo.Agent.Complete(first);
            solo.Step();
            CommandId second = solo.Agent.Commands[0].Id;
            Assert.Equal(true, first != second);
            solo.Agent.Fail(second, "too heavy");
            Assert.Equal("picket", solo.Step());
            Assert.Contains("too heavy", solo.Agent.Speech);
            Assert.Equal(true, solo.Agent.Commands[0].IsHeld && solo.Population.Team()["strike"].AsFlag);
        }

        public static void EventsTraitsAndTeamsReachTheKnowledge()
        {
            using Solo solo = StartHauler();
            (Agent agent, Team team) = (solo.Agent, solo.Population.Team("dockers"));
            agent.SetTeam(team.Name);
            Assert.Equal(true, team["strike"].IsNothing);
            (team["strike"], team["wage"]) = (true, 12);
            agent.SetTrait("role", "\"chef\" \\d\u0001\n");
            agent.SetTrait("calm", 2.5e-9);
            agent.Send(new Noise { X = 3 });
            Assert.Equal("picket", solo.Step());
            Assert.Sequence(
                new[] { "heard", "calm", "role", "wage" }.Select(agent.GetValue), 3, 2.5e-9, "\"chef\" \\d\u0001\n", 12);
            Assert.Contains("\"wage\":12", team.ToJson());
            Assert.Contains("`strike` holds", agent.Why("picket"));
            Assert.Throws<SensorException>("nois", () => agent.Send("nois"));
            Assert.Throws<InvalidCastException>("not a flag", () => _ = team["wage"].AsFlag);
        }

        public static void ASteadyTickMakesNoGarbage()
        {
            using Solo solo = StartHauler(), mirror = Solo.Mirror();
            var sensed = new Everything { Text = "é", Place = default(Point), Points = new List<Point>(Yard.Sample.Crates) };
            sensed.Words = new List<string> { "a" };
            var (yard, read, hauls, letters) = (Yard.Sample, default(Everything), 0, 0);
            void Tick(int tick)
            {
                (sensed.Real, sensed.Whole, sensed.Side) = (tick / 7.0, tick, tick % 2 == 0 ? Side.Left : Side.FarRight);
                mirror.Agent.Sense(sensed);
                mirror.Population.Step();
                if (mirror.Agent.Commands.Count > 0)
                {
                    mirror.Agent.Commands[0].TryRead(ref read);
                }

                Agent agent = solo.Agent;
                agent.Set("real", tick * 0.1);
                agent.Send(new Noise { X = tick });
                agent.SetTrait("calm", tick * 0.3);
                solo.Population.Share(yard);
                solo.Population.Team()["wage"] = tick;
                solo.Population.Step();
                foreach (Command command in agent.Commands)
                {
                    hauls += command.Is(out Haul haul) && haul.Crate == command.GetInteger("crate") ? 1 : 0;
                    agent.Complete(command.Id);
                }
                letters += agent.Stack.Length + agent.Speech.Length + solo.Population.Notices.Count + (agent.Stopped?.Length ?? 0);
                letters += agent.GetValue("calm").AsNumber >= 0 && agent.HasThought ? agent.GetValue("role").AsText.Length : 0;
            }

            for (int tick = 0; tick < 100; tick++)
            {
                Tick(tick);
            }
            (hauls, letters) = (0, 0);
            long before = GC.GetAllocatedBytesForCurrentThread();
            for (int tick = 100; tick < 1100; tick++)
            {
                Tick(tick);
            }
            long garbage = GC.GetAllocatedBytesForCurrentThread() - before;
            Assert.Equal((0L, 1000, 8000, 2), (garbage, hauls, letters, read.Points.Count));
            // The runtime's counter must see a small object, or the zero above says nothing.
            before = GC.GetAllocatedBytesForCurrentThread();
            GC.KeepAlive(new object());
            Assert.Equal(true, GC.GetAllocatedBytesForCurrentThread() > before);
        }

        public static void RatesAndTheFrameBudgetSpreadThinking()
        {
            using Solo solo = StartHauler();
            solo.Agent.SetRate(0.25);
            solo.Population.SetFrameBudget(1000);
            Assert.Equal(10, Enumerable.Range(0, 40).Count(_ => solo.Step() != null && solo.Agent.HasThought));
            Assert.Throws<ArgumentException>("rate", () => solo.Agent.SetRate(2));
        }

        public static void AnAgentThatHasStoppedSaysSo()
        {
            using var solo = new Solo(Vocabulary.Declare("none"), "a.soar", "sp {a (state <s> ^superstate nil) --> (halt)}");
            Assert.Equal(null, solo.Agent.Stopped);
            solo.Step();
            Assert.Contains("halted", solo.Agent.Stopped);
        }

        public static void ABrainLearnsAndLastsInItsFile()
        {
            const string source = @"(responses: {""fight"": (), ""hide"": ()}, brain: (weights: {""fight"": (2, 6)}, rate: 0.25, curiosity: 0),
                directives: [(""unconditional"", ""fight"", 5, 0), (""unconditional"", ""hide"", 4, 0)])";
            using Solo first = new(Vocabulary.Declare("drill"), "a.ron", source), second = new(Vocabulary.Declare("drill"), "a.ron", source);
            File.Delete("gehirn-ü.ron");
            first.Population.OpenBrains("gehirn-ü.ron");
            first.Agent.SenseJson("{}");
            Assert.Equal("fight", first.Step());
            first.Agent.Reward(-0.5);
            first.Agent.Judge(false);
            first.Population.SaveBrains();
            second.Population.OpenBrains("gehirn-ü.ron", areFrozen: true);
            second.Agent.SenseJson("{}");
            Assert.Equal("hide", second.Step());
            Assert.Throws<IOException>("not a log", () => second.Population.Record("gehirn-ü.ron"));
        }

        public static void WhatHasBeenFreedThrows()
        {
            using Knowledge knowledge = Knowledge.Load("guard");
            using Solo solo = Solo.Mirror();
            solo.Step();
            Assert.Throws<SnapshotException>("knowledge", () => solo.Population.RestoreAgent("b", knowledge, solo.Agent.Snapshot()));
            solo.Agent.Remove();
            Assert.Throws<ObjectDisposedException>("agent", () => solo.Agent.Step());
            knowledge.Dispose();
            Assert.Throws<ObjectDisposedException>("Knowledge", () => solo.Population.Add("b", knowledge, 1));
            solo.Dispose();
            Assert.Throws<ObjectDisposedException>("Population", () => solo.Population.Step());
            solo.Agent.Remove();
        }

        public static void WhatIsForgottenIsFreedByTheCollector()
        {
            int handles = TercelLibrary.LiveHandles;
            WeakReference function = null;
            // A collector that is conservative would find what a live thread's stack had held.
            var thread = new Thread(() =>
            {
                HostFunction one = One;
                function = new WeakReference(one);
                new Solo(Vocabulary.Declare("none"), "a.ron", @"(operators: {""a"": (when: ""one() > 0"")})", it => it.AddFunction("one", one)).Step();
            });
            thread.Start();
            thread.Join();
            for (int round = 0; round < 10; round++)
            {
                GC.Collect();
                GC.WaitForPendingFinalizers();
            }
            Assert.Equal((handles, false), (TercelLibrary.LiveHandles, function.IsAlive));
        }

        private static Value One(Span<Value> arguments) => 1;

        private static Solo StartHauler()
        {
            VocabularyBuilder game = Vocabulary.Declare("yard").Sensors<Everything>().World<Yard>().Event<Noise>()
                .Command<Everything>().Command<Haul>();
            var solo = new Solo(game, "hauler.ron", Hauler, it => it.AddFunction("half", arguments => arguments[0].AsInteger / 2));
            solo.Population.LeavePending("haul");
            solo.Population.Share(Yard.Sample);
            solo.Agent.Set("side", "left");
            return solo;
        }

        private struct Yard : IFields
        {
            public List<Point> Crates;

            public static Yard Sample => new() { Crates = new List<Point> { new() { Id = 1, X = 9 }, new() { Id = 2, X = 3 } } };

            public void Visit(Fields fields) => fields.Set("crate", ref Crates);
        }

        private struct Noise : IEvent
        {
            public int X;

            public string Name => "noise";

            public void Visit(Fields fields) => fields.Field("x", ref X);
        }

        private struct Haul : ICommand
        {
            public long Crate;

            public string Name => "haul";

            public void Visit(Fields fields) => fields.Field("crate", ref Crate);
        }
    }
}
