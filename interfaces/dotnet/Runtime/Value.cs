using System;
using System.Diagnostics.CodeAnalysis;
using System.Globalization;
using System.Text.RegularExpressions;
using Tercel.Interop;

namespace Tercel
{
    /// <summary>What a <see cref="Value"/> holds.</summary>
    public enum ValueKind
    {
        /// <summary>There is no value.</summary>
        Nothing,
        /// <summary><c>true</c> or <c>false</c>, which knowledge also calls <c>yes</c> and <c>no</c>.</summary>
        Flag,
        /// <summary>A whole number.</summary>
        [SuppressMessage("Naming", "CA1720", Justification = "It is the vocabulary's own word.")]
        Integer,
        /// <summary>A real number.</summary>
        Number,
        /// <summary>A string.</summary>
        Text,
    }

    /// <summary>A flag, a number, a string or nothing. Each converts to it, with no boxing.</summary>
    public readonly struct Value : IEquatable<Value>
    {
        private readonly long bits;
        private readonly string? text;

        private Value(ValueKind kind, long bits, string? text = null)
        {
            Kind = kind;
            this.bits = bits;
            this.text = text;
        }

        /// <summary>What it holds. Asking for anything else throws <see cref="InvalidCastException"/>.</summary>
        public ValueKind Kind { get; }

        /// <summary>Whether it holds nothing, as the default one does.</summary>
        public bool IsNothing => Kind == ValueKind.Nothing;

        /// <summary>Its flag, which may also be the string <c>yes</c> or <c>no</c>.</summary>
        public bool AsFlag => text is "yes" or "no" ? text == "yes" : throw IsNot("a flag");

        /// <summary>Its whole number.</summary>
        public long AsInteger => Kind == ValueKind.Integer ? bits : throw IsNot("an integer");

        /// <summary>Its number, whole or not.</summary>
        public double AsNumber => Kind switch
        {
            ValueKind.Number => BitConverter.Int64BitsToDouble(bits),
            ValueKind.Integer => bits,
            _ => throw IsNot("a number"),
        };

        /// <summary>Its string, or a flag's <c>yes</c> or <c>no</c>.</summary>
        public string AsText => text ?? throw IsNot("a string");

        /// <summary>A flag.</summary>
        public static implicit operator Value(bool flag) => new(ValueKind.Flag, 0, flag ? "yes" : "no");

        /// <summary>A whole number.</summary>
        public static implicit operator Value(long whole) => new(ValueKind.Integer, whole);

        /// <summary>A whole number. One that a <c>long</c> cannot hold throws, where a <c>double</c> would round it.</summary>
        public static implicit operator Value(ulong whole) => new(ValueKind.Integer, checked((long)whole));

        // Without these three, a smaller type could convert by way of either of the two above.

        /// <summary>A whole number.</summary>
        public static implicit operator Value(int whole) => new(ValueKind.Integer, whole);

        /// <summary>A whole number.</summary>
        public static implicit operator Value(uint whole) => new(ValueKind.Integer, whole);

        /// <summary>A whole number.</summary>
        public static implicit operator Value(ushort whole) => new(ValueKind.Integer, whole);

        /// <summary>A real number.</summary>
        public static implicit operator Value(double number) =>
            new(ValueKind.Number, BitConverter.DoubleToInt64Bits(number));

        /// <summary>A string, or nothing if it is null.</summary>
        public static implicit operator Value(string? text) => text == null ? default : new(ValueKind.Text, 0, text);

        /// <summary>Whether two are the same to knowledge, for which 1 is 1.0 and <c>true</c> is <c>yes</c>.</summary>
        public static bool operator ==(Value left, Value right) => left.Equals(right);

        /// <summary>Whether two differ to knowledge.</summary>
        public static bool operator !=(Value left, Value right) => !left.Equals(right);

        /// <inheritdoc cref="operator ==" />
        public bool Equals(Value other) => (Kind, other.Kind) switch
        {
            (ValueKind.Integer, ValueKind.Integer) => bits == other.bits,
            _ when IsNumeric || other.IsNumeric => IsNumeric && other.IsNumeric && AsNumber.Equals(other.AsNumber),
            _ => text == other.text,
        };

        /// <inheritdoc />
        public override bool Equals(object? obj) => obj is Value other && Equals(other);

        /// <inheritdoc />
        public override int GetHashCode() => IsNumeric ? AsNumber.GetHashCode() : text?.GetHashCode() ?? 0;

        /// <inheritdoc />
        public override string ToString() => Kind switch
        {
            ValueKind.Integer => bits.ToString(CultureInfo.InvariantCulture),
            ValueKind.Number => AsNumber.ToString(CultureInfo.InvariantCulture),
            _ => text ?? "nothing",
        };

        private bool IsNumeric => Kind is ValueKind.Integer or ValueKind.Number;

        /// <summary>Reads a result of the library's that is a JSON scalar.</summary>
        internal static Value FromJson(IntPtr result)
        {
            Span<char> json = Utf8.Decode(result, stackalloc char[256]);
            switch (json[0])
            {
                case 'n':
                    return default;
                case 't' or 'f':
                    return json[0] == 't';
                case '"':
                    // The library writes only escapes that mean the same in a regular expression.
                    Span<char> inside = json[1..^1];
                    return inside.IndexOf('\\') < 0 ? Utf8.Share(inside) : Regex.Unescape(inside.ToString());
                default:
                    return json.IndexOfAny('.', 'e') < 0
                        ? (Value)long.Parse(json, NumberStyles.Integer, CultureInfo.InvariantCulture)
                        : (Value)double.Parse(json, NumberStyles.Float, CultureInfo.InvariantCulture);
            }
        }

        private InvalidCastException IsNot(string wanted) => new($"the value is {this}, not {wanted}");
    }
}
