using System;
using Tercel.Interop;

namespace Tercel
{
    /// <summary>Writes fields as the JSON of a reading, an event or a world.</summary>
    internal sealed class FieldWriter : Fields
    {
        /// <summary>More than the library takes, so that the error is the library's unless a list contains itself.</summary>
        private const int MaxDepth = 64;

        [ThreadStatic] private static FieldWriter? spare;

        private readonly JsonText json = new();
        private int depth;

        private protected override bool IsWriting => true;

        /// <summary>The JSON as an argument. It lasts until this thread's next.</summary>
        public static byte[] Write<T>(T value) where T : IFields
        {
            if (!typeof(T).IsValueType && value == null)
            {
                throw new ArgumentNullException(nameof(value));
            }
            // The game's `Visit` may write for another agent, and so must not find this writer.
            FieldWriter writer = spare ?? new FieldWriter();
            spare = null;
            writer.depth = 0;
            writer.json.Clear();
            writer.VisitObject(null, true, ref value);
            spare = writer;
            return writer.json.Finish();
        }

        private protected override Value Scalar(string? name, ValueKind kind, Value value, string[]? choices)
        {
            if (!value.IsNothing)
            {
                json.Next(name);
                json.Write(name, value);
            }
            return value;
        }

        private protected override bool BeginObject(string? name, bool isPresent)
        {
            if (isPresent)
            {
                if (++depth > MaxDepth)
                {
                    throw new SensorException($"the fields are nested more than {MaxDepth} deep");
                }
                json.Next(name);
                json.Append('{');
            }
            return isPresent;
        }

        private protected override void EndObject()
        {
            depth--;
            json.Append('}');
        }

        private protected override int BeginSet(string name, int count)
        {
            json.Next(name);
            json.Append('[');
            return count;
        }

        private protected override void EndSet() => json.Append(']');
    }
}
