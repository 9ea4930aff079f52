using System;
using System.Collections.Generic;

namespace Tercel.Tests
{
    internal enum Side : byte
    {
        Left = 3,
        FarRight = 200,
    }

    internal enum Answer
    {
        Yes,
        No,
    }

    internal struct Point : IFields
    {
        public long Id;
        public double X;

        public void Visit(Fields fields)
        {
            fields.Field("id", ref Id);
            fields.Field("x", ref X);
        }
    }

    /// <summary>A field of every kind, as sensors and as a command.</summary>
    internal struct Everything : ICommand
    {
        public bool Flag;
        public long Whole;
        public int? Small;
        public double Real;
        public float Single;
        public string Text;
        public Side Side;
        public Answer? Answer;
        public Point? Place;
        public List<Point> Points;
        public List<string> Words;

        public string Name => "echo";

        public void Visit(Fields fields)
        {
            fields.Field("flag", ref Flag);
            fields.Field("whole", ref Whole);
            fields.Field("small", ref Small);
            fields.Field("real", ref Real);
            fields.Field("single", ref Single);
            fields.Field("text", ref Text);
            fields.Choice("side", ref Side);
            fields.Choice("answer", ref Answer);
            fields.Group("place", ref Place);
            fields.Set("points", ref Points);
            fields.Set("words", ref Words);
        }
    }

    /// <summary>One agent, with all that it needs.</summary>
    internal sealed class Solo : IDisposable
    {
        /// <summary>Rules that give back whatever is sensed, as the parameters of <c>echo</c>.</summary>
        private const string Echo = @"sp {start (state <s> ^superstate nil ^io.output-link <out>) --> (<out> ^echo <e>)}
            sp {copy (state <s> ^io <io>) (<io> ^input-link.<name> <value> ^output-link.echo <e>) --> (<e> ^<name> <value>)}";

        public Solo(VocabularyBuilder builder, string name, string source, Func<Loader, Loader> prepare = null)
        {
            using Vocabulary vocabulary = builder.Build();
            using var loader = new Loader(vocabulary);
            using Knowledge knowledge = (prepare?.Invoke(loader) ?? loader).Parse(name, source);
            Population = new Population(vocabulary);
            Agent = Population.Add("solo", knowledge, 1);
        }

        public Population Population { get; }

        public Agent Agent { get; }

        public static Solo Mirror() =>
            new(Vocabulary.Declare("mirror").Sensors<Everything>().Command<Everything>(), "echo.soar", Echo);

        public string Step()
        {
            Population.Step();
            return Agent.Stack;
        }

        public void Dispose() => Population.Dispose();
    }
}
