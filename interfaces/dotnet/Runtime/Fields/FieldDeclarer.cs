using System;
using Tercel.Interop;

namespace Tercel
{
    /// <summary>Writes the kinds of fields, as the JSON of a vocabulary has them.</summary>
    internal sealed class FieldDeclarer : Fields
    {
        private const int MaxDepth = 32;

        private static readonly string[] Flags = { "yes", "no" };

        private readonly JsonText json = new();
        private int depth;

        /// <summary>The object that gives each field's kind by its name.</summary>
        public static string Declare(IFields sample)
        {
            var declarer = new FieldDeclarer();
            declarer.json.Append('{');
            sample.Visit(declarer);
            declarer.json.Append('}');
            return declarer.json.ToString();
        }

        private protected override Value Scalar(string? name, ValueKind kind, Value value, string[]? choices)
        {
            choices = kind == ValueKind.Flag ? Flags : choices;
            if (choices == null)
            {
                json.Next(name);
                json.Quote(kind switch { ValueKind.Integer => "Integer", ValueKind.Number => "Float", _ => "Text" });
                return value;
            }
            BeginKind(name, "Choice");
            json.Append('[');
            foreach (string choice in choices)
            {
                json.Next(null);
                json.Quote(choice);
            }
            json.Append(']');
            json.Append('}');
            return value;
        }

        private protected override bool BeginObject(string? name, bool isPresent)
        {
            if (++depth > MaxDepth)
            {
                throw new ArgumentException($"a type contains itself, or is nested more than {MaxDepth} deep");
            }
            BeginKind(name, "Object");
            json.Append('{');
            return true;
        }

        private protected override void EndObject()
        {
            depth--;
            json.Append('}');
            json.Append('}');
        }

        private protected override int BeginSet(string name, int count)
        {
            BeginKind(name, "Set");
            return 1;
        }

        private protected override void EndSet() => json.Append('}');

        private void BeginKind(string? name, string kind)
        {
            json.Next(name);
            json.Append('{');
            json.Next(kind);
        }
    }
}
