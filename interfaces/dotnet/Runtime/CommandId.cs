using System;
using System.Globalization;
using Tercel.Interop;

namespace Tercel
{
    /// <summary>Names a command, such as <c>M7</c>. Another agent's may be equal to it. The default one names none.</summary>
    public readonly struct CommandId : IEquatable<CommandId>
    {
        /// <summary>A letter and the digits of 64 bits.</summary>
        internal const int MaxLength = 21;

        private readonly char letter;
        private readonly ulong number;

        private CommandId(char letter, ulong number)
        {
            this.letter = letter;
            this.number = number;
        }

        /// <summary>Whether two name the same command.</summary>
        public static bool operator ==(CommandId left, CommandId right) => left.Equals(right);

        /// <summary>Whether two name different commands.</summary>
        public static bool operator !=(CommandId left, CommandId right) => !left.Equals(right);

        /// <summary>Reads what <see cref="ToString"/> gave, as from a saved game.</summary>
        public static CommandId Parse(string text) => Read(text.ToCharArray());

        /// <inheritdoc />
        public bool Equals(CommandId other) => letter == other.letter && number == other.number;

        /// <inheritdoc />
        public override bool Equals(object? obj) => obj is CommandId other && Equals(other);

        /// <inheritdoc />
        public override int GetHashCode() => number.GetHashCode() * 31 + letter;

        /// <inheritdoc />
        public override string ToString() => Spell(stackalloc char[MaxLength]).ToString();

        internal static CommandId Read(Span<char> text) =>
            text.IsEmpty ? default : new(text[0], ulong.Parse(text[1..], NumberStyles.None, CultureInfo.InvariantCulture));

        internal byte[] Encode() => Utf8.Of(Spell(stackalloc char[MaxLength]));

        private ReadOnlySpan<char> Spell(Span<char> room)
        {
            if (letter == default)
            {
                return default;
            }
            room[0] = letter;
            number.TryFormat(room[1..], out int digits, default, CultureInfo.InvariantCulture);
            return room[..(1 + digits)];
        }
    }
}
