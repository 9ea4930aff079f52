using System;
using System.Collections.Generic;
using System.Linq;

namespace Tercel.Tests
{
    internal static class FieldTests
    {
        public static void EveryKindComesBackAsItWasSensed()
        {
            var sensed = new Everything
            {
                Flag = true,
                Whole = long.MinValue,
                Small = -7,
                Real = 0.1 + 0.2,
                Single = 1e-30f,
                Text = "Zoë \"門\" \\ \n\t \U0001F985" + new string('é', 3000),
                Side = Side.FarRight,
                Answer = Answer.No,
                Place = new Point { Id = 1, X = -1e300 },
                Points = Enumerable.Range(0, 12).Select(id => new Point { Id = id, X = id / 2.0 }).ToList(),
                Words = new List<string> { "a", "" },
            };
            using Solo mirror = Solo.Mirror();
            Everything read = Reflect(mirror, sensed);
            Assert.Equal((true, long.MinValue, (int?)-7, 0.1 + 0.2), (read.Flag, read.Whole, read.Small, read.Real));
            Assert.Equal((1e-30f, sensed.Text, Side.FarRight), (read.Single, read.Text, read.Side));
            Assert.Equal((sensed.Answer, sensed.Place), (read.Answer, read.Place));
            Assert.Sequence(read.Points.OrderBy(it => it.Id).Select(it => it.X), sensed.Points.Select(it => it.X).ToArray());
            Assert.Sequence(read.Words.OrderBy(it => it.Length), "", "a");

            Command command = mirror.Agent.Commands[0];
            Assert.Equal(("far-right", -1e300, 12), (command.GetText("side"), command.GetNumber("place.x").Value, command.GetCount("points")));
            Assert.Equal((true, -7L), (command.GetFlag("flag").Value, command.GetInteger("small").Value));
            Assert.Equal(null, command.GetNumber("nothing"));
            Assert.Throws<ArgumentException>("not a number", () => command.GetNumber("side"));
        }

        public static void WhatIsNullIsNotSensed()
        {
            using Solo mirror = Solo.Mirror();
            Everything read = Reflect(mirror, new Everything { Side = Side.Left });
            Assert.Equal((false, false, false, null), (read.Small.HasValue, read.Answer.HasValue, read.Place.HasValue, read.Text));
            Assert.Equal(0, read.Points.Count + read.Words.Count);
        }

        public static void ABadSensorIsNamedAndChangesNothing()
        {
            using Solo mirror = Solo.Mirror();
            Agent agent = mirror.Agent;
            agent.Set("whole", 5);
            var twins = new List<Point> { default, default };
            Assert.Throws<SensorException>("`real` is NaN", () => agent.Sense(new Everything { Real = double.NaN }));
            Assert.Throws<SensorException>("`side` is 0", () => agent.Sense(new Everything()));
            Assert.Throws<SensorException>("points", () => agent.Sense(new Everything { Side = Side.Left, Points = twins }));
            Assert.Throws<SensorException>("hole", () => agent.Set("hole", 1));
            Assert.Throws<ArgumentException>("U+0000", () => agent.Set("text", "a\0b"));
            Assert.Throws<ArgumentException>("", () => agent.Set("text", "\ud800"));
            Assert.Throws<ArgumentNullException>("", () => agent.Set(null, 1));
            mirror.Step();
            Assert.Equal(5, agent.Commands[0].GetInteger("whole"));
        }

        public static void SensorsAreSetAndUnsetByTheirPaths()
        {
            const string source = @"(priority: {""near"": (when: ""any(p in points, p.x < 2) and flag and text == 'é'""), ""far"": ()})";
            using var solo = new Solo(Vocabulary.Declare("paths").Sensors<Everything>(), "paths.ron", source);
            solo.Agent.Set("points[7].x", 1.5);
            solo.Agent.Set("flag", true);
            solo.Agent.Set("text", "é");
            Assert.Equal("near", solo.Step());
            solo.Agent.Unset("points[7]");
            Assert.Equal("far", solo.Step());
        }

        public static void EveryWholeNumberStaysWhole()
        {
            (byte tiny, short small, uint medium, ulong large) = (1, -2, 3, 76561198000000001);
            Assert.Sequence(new Value[] { tiny, small, medium, large }.Select(it => it.AsInteger), 1, -2, 3, 76561198000000001);
            Assert.Throws<OverflowException>("", () => _ = (Value)ulong.MaxValue);
        }

        public static void AMemberIsKnownByItsKey()
        {
            using var solo = new Solo(Vocabulary.Declare("a").Sensors<Lobby>(), "a.ron", @"(operators: {""two"": (when: ""count(player) == 2"")})");
            solo.Agent.Sense(new Lobby { Players = new List<Player> { new() { Id = ulong.MaxValue }, new() { Id = ulong.MaxValue - 1 } } });
            Assert.Equal("two", solo.Step());
            Assert.Throws<SensorException>("$key", () => solo.Agent.Sense(new Lobby { Players = new List<Player> { default, default } }));
        }

        public static void ATypeThatContainsItselfIsRefused()
        {
            Assert.Throws<ArgumentException>("contains itself", () => Vocabulary.Declare("loop").Sensors<Tree>());
            var tree = new Tree { Branches = new List<Tree>() };
            tree.Branches.Add(tree);
            using Solo mirror = Solo.Mirror();
            Assert.Throws<SensorException>("nested", () => mirror.Agent.Sense(tree));
        }

        public static void AVocabularyIsWrittenForAuthorsAndReadBack()
        {
            using Vocabulary declared = Vocabulary.Declare("all").Sensors<Everything>().Event("bang").Build();
            using Vocabulary read = Vocabulary.FromJson(declared.ToJson());
            Assert.Equal(declared.ToJson(), read.ToJson());
            Assert.Contains("far-right", read.ToJson());
            Assert.Throws<ArgumentException>("twice", () => Vocabulary.Declare("a").Command("run").Command("run"));
        }

        private static Everything Reflect(Solo mirror, Everything sensed)
        {
            mirror.Agent.Sense(sensed);
            mirror.Step();
            Assert.Equal(true, mirror.Agent.Commands[0].Is(out Everything read));
            return read;
        }

        private struct Lobby : IFields
        {
            public List<Player> Players;

            public void Visit(Fields fields) => fields.Set("player", ref Players);
        }

        private struct Player : IFields
        {
            public ulong Id;

            public void Visit(Fields fields) => fields.Key(Id);
        }

        private struct Tree : IFields
        {
            public List<Tree> Branches;

            public void Visit(Fields fields) => fields.Set("branches", ref Branches);
        }
    }
}
