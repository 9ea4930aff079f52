using System;
using System.Linq;
using System.Text;
using System.Threading;

namespace Tercel.Tests
{
    internal static class LoadTests
    {
        private static VocabularyBuilder Game => Vocabulary.Declare("game").Sensors<Everything>().Command<Everything>();

        public static void EachMistakeHasItsPlace()
        {
            using Vocabulary vocabulary = Game.Build();
            const string source = "(priority: {\r\n/* é */ \"a\": (when: \"hole > 1\"),\r\n\"b\": (when: \"flag\", hold: \"eco()\")})";
            var error = Assert.Throws<LoadException>("did you mean", () => Knowledge.Parse("wächter.ron", source, vocabulary));
            Assert.Sequence(
                error.Diagnostics.Select(it => (it.File, it.Line, it.Column, it.IsError)),
                ("wächter.ron", 2, 22, true), ("wächter.ron", 3, 28, true));
            Assert.Contains("wächter.ron(2,22): error: `hole`", error.Diagnostics[0].ToString());
            Assert.Equal(null, Assert.Throws<LoadException>("guard", () => Knowledge.Load("gaurd")).Diagnostics[0].File);
        }

        public static void AWarningHasItsPlace()
        {
            using Knowledge knowledge = Knowledge.Parse("a.ron", "(priority: {\"a\": (),\n\"b\": ()})");
            Assert.Sequence(knowledge.Warnings.Select(it => (it.File, it.Line, it.IsError)), ("a.ron", 2, false));
        }

        public static void FilesAndParametersComeFromTheGame()
        {
            const string coward = @"(parameters: {""low"": 30}, priority: {""flee"": (when: ""whole < low""), ""stand"": ()})";
            // As Notepad may save it.
            byte[] bytes = Encoding.Unicode.GetPreamble().Concat(Encoding.Unicode.GetBytes(coward)).ToArray();
            Func<Loader, Loader> prepare = it => it.AddFile(@".\ai\base\coward.ron", bytes).SetParameter("low", "1").SetParameter("low", "50");
            using var solo = new Solo(Game, "ai/main.ron", @"(import: ""base/coward.ron"")", prepare);
            solo.Agent.Set("whole", 40);
            Assert.Equal("flee", solo.Step());

            using Loader loader = new Loader().AddFile("a.ron", coward);
            foreach (string name in new[] { @"ai\a.ron", "ai/../c.ron" })
            {
                loader.AddFile(name, coward).Load(name).Dispose();
            }
            Assert.Throws<LoadException>("hunter:1", () => loader.AddFile("hunter", "sp {oops").Load("hunter"));
            Assert.Throws<LoadException>("no such file", () => loader.Load("b.ron"));
        }

        public static void KnowledgeCallsTheGamesFunctions()
        {
            const string source = @"(operators: {""a"": (hold: ""echo(real: half(real), whole: twice(whole), text: greet(text), flag: odd(whole))"")})";
            using var solo = new Solo(Game, "a.ron", source, loader => loader
                .AddFunction("half", arguments => arguments[0].AsNumber / 2)
                .AddFunction("twice", arguments => arguments[0].AsInteger * 2)
                .AddFunction("greet", arguments => $"¡{arguments[0]}!")
                .AddFunction("odd", arguments => arguments[0].AsInteger % 2 == 1));
            GC.Collect();
            solo.Agent.Sense(new Everything { Real = 5, Whole = 21, Text = "hola", Side = Side.Left });
            solo.Step();
            solo.Agent.Commands[0].Is(out Everything echo);
            Assert.Equal((2.5, 42L, "¡hola!", true), (echo.Real, echo.Whole, echo.Text, echo.Flag));
        }

        public static void AFunctionThatThrowsOrCallsTercelGivesANotice()
        {
            Agent agent = null;
            const string source = @"(operators: {""a"": (hold: ""echo(text: peek())"")})";
            using var solo = new Solo(Game, "a.ron", source, loader => loader.AddFunction("peek", _ => agent.Stack));
            agent = solo.Agent;
            solo.Step();
            Assert.Contains("cannot call Tercel", solo.Population.Notices.Single());
        }

        public static void WhatAFunctionDisposesOfIsFreed()
        {
            Solo other = Solo.Mirror();
            using var solo = new Solo(Game, "a.ron", @"(operators: {""a"": (when: ""end()"")})", loader => loader.AddFunction("end", _ =>
            {
                other.Dispose();
                return true;
            }));
            int handles = TercelLibrary.LiveHandles;
            solo.Step();
            Assert.Equal(true, SpinWait.SpinUntil(() => TercelLibrary.LiveHandles == handles - 2, TimeSpan.FromMinutes(1)));
        }

        public static void ACrowdCallsAFunctionOnTheThreadThatStepsIt()
        {
            Thread own = Thread.CurrentThread;
            using Vocabulary vocabulary = Game.Build();
            using Loader loader = new Loader(vocabulary).AddFunction("name", arguments => Thread.CurrentThread == own ? $"n{arguments[0]}" : "elsewhere");
            using Knowledge knowledge = loader.Parse("a.ron", @"(operators: {""a"": (hold: ""echo(text: name(whole))"")})");
            using var crowd = new Population(vocabulary);
            Agent[] agents = Enumerable.Range(0, 3000).Select(number => crowd.Add($"{number}", knowledge, 1)).ToArray();
            Array.ForEach(agents, agent => agent.Set("whole", int.Parse(agent.Name)));
            crowd.Step();
            Array.ForEach(agents, agent => Assert.Equal($"n{agent.Name}", agent.Commands[0].GetText("text")));
        }

        public static void TheDeepestHierarchyLoadsOnASmallThread()
        {
            string source = $"({string.Concat(Enumerable.Repeat("priority: {\"a\": (", 90))}{string.Concat(Enumerable.Repeat(")}", 90))})";
            string stack = null;
            var thread = new Thread(() =>
            {
                using var solo = new Solo(Game, "deep.ron", source);
                stack = solo.Step();
            }, 256 << 10);
            thread.Start();
            thread.Join();
            Assert.Equal(90, stack.Split('/').Length);
        }
    }
}
