using System;
using System.Collections.Generic;
using System.Globalization;
using Tercel.Interop;

namespace Tercel
{
    /// <summary>Fills fields in from a command's parameters.</summary>
    internal sealed class FieldReader : Fields
    {
        [ThreadStatic] private static FieldReader? spare;

        /// <summary>For each object or set that is open, the length of its path and how many members have been read.</summary>
        private readonly Stack<(int Length, int Members)> open = new();
        private char[] path = new char[64];
        private int length;
        private Command command;

        private protected override bool IsReading => true;

        public static void Read<T>(Command command, ref T value) where T : IFields
        {
            // The game's `Visit` may read another command, and so must not find this reader.
            FieldReader reader = spare ?? new FieldReader();
            spare = null;
            reader.command = command;
            reader.open.Push((0, 0));
            value.Visit(reader);
            reader.open.Clear();
            // A spare that kept the command would keep its population from being collected.
            reader.command = default;
            spare = reader;
        }

        private protected override Value Scalar(string? name, ValueKind kind, Value value, string[]? choices) =>
            command.Parameter(PathOf(name), IsFlag(choices) ? ValueKind.Flag : kind);

        private protected override bool BeginObject(string? name, bool isPresent)
        {
            if (command.Length(PathOf(name)) == null)
            {
                return false;
            }
            open.Push((length, 0));
            return true;
        }

        private protected override void EndObject() => open.Pop();

        private protected override int BeginSet(string name, int count)
        {
            int members = command.Length(PathOf(name)) ?? 0;
            open.Push((length, 0));
            return members;
        }

        private protected override void EndSet() => open.Pop();

        /// <summary>The library gives a choice of only <c>yes</c> and <c>no</c> as a flag.</summary>
        private static bool IsFlag(string[]? choices) =>
            choices?.Length == 2 && (choices[0], choices[1]) is ("yes", "no") or ("no", "yes");

        /// <summary>The path of a field of the open object or, with no name, of the next member of the open set.</summary>
        private byte[] PathOf(string? name)
        {
            (int start, int members) = open.Pop();
            open.Push((start, members + 1));
            int most = start + 1 + (name?.Length ?? 10);
            if (most > path.Length)
            {
                Array.Resize(ref path, 2 * most);
            }
            if (start > 0)
            {
                path[start++] = '.';
            }
            int count = name?.Length ?? 0;
            if (name == null)
            {
                members.TryFormat(path.AsSpan(start), out count, default, CultureInfo.InvariantCulture);
            }
            name.AsSpan().CopyTo(path.AsSpan(start));
            length = start + count;
            return Utf8.Of(path.AsSpan(0, length));
        }
    }
}
