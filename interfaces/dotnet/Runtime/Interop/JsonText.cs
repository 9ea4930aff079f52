using System;
using System.Globalization;

namespace Tercel.Interop
{
    /// <summary>
    /// JSON for the library, in a buffer that is used again. Unity and netstandard2.1 have no writer that makes no garbage.
    /// </summary>
    internal sealed class JsonText
    {
        [ThreadStatic] private static JsonText? scratch;

        private byte[] bytes = new byte[256];
        private int length;

        /// <summary>One value as an argument. It lasts until this thread's next.</summary>
        public static byte[] Of(string name, Value value)
        {
            scratch ??= new JsonText();
            scratch.Clear();
            scratch.Write(name, value);
            return scratch.Finish();
        }

        public void Clear() => length = 0;

        /// <summary>The text, which ends in a zero.</summary>
        public byte[] Finish()
        {
            Append('\0');
            return bytes;
        }

        public override string ToString() => Utf8.Strict.GetString(bytes, 0, length);

        /// <summary>Starts a field or, with no name, a member of a list.</summary>
        public void Next(string? name)
        {
            if (length > 0 && (char)bytes[length - 1] is not ('{' or '[' or ':'))
            {
                Append(',');
            }
            if (name != null)
            {
                Quote(name);
                Append(':');
            }
        }

        /// <summary>Appends a character that is ASCII.</summary>
        public void Append(char character)
        {
            Reserve(1);
            bytes[length++] = (byte)character;
        }

        /// <summary>Appends a value. The name is what an error calls it.</summary>
        public void Write(string? name, Value value)
        {
            Span<char> digits = stackalloc char[32];
            int count;
            switch (value.Kind)
            {
                case ValueKind.Flag:
                    Append(value.AsFlag ? "true" : "false");
                    break;
                case ValueKind.Integer:
                    value.AsInteger.TryFormat(digits, out count, default, CultureInfo.InvariantCulture);
                    Append(digits.Slice(0, count));
                    break;
                case ValueKind.Number when !double.IsFinite(value.AsNumber):
                    throw new SensorException($"{(name == null ? "a member" : $"`{name}`")} is {value}, which is not a finite number");
                case ValueKind.Number:
                    // Seventeen digits give back the same number on every runtime, which Mono's shortest form does not.
                    value.AsNumber.TryFormat(digits, out count, "G17", CultureInfo.InvariantCulture);
                    Append(digits.Slice(0, count));
                    Append(digits.Slice(0, count).IndexOfAny('.', 'E') < 0 ? ".0" : "");
                    break;
                case ValueKind.Text:
                    Quote(value.AsText);
                    break;
                default:
                    Append("null");
                    break;
            }
        }

        public void Quote(string text)
        {
            Append('"');
            int start = 0;
            for (int index = 0; index < text.Length; index++)
            {
                char character = text[index];
                if (character is '"' or '\\' or < ' ')
                {
                    Append(text.AsSpan(start, index - start));
                    Append("\\u00");
                    Append("0123456789abcdef"[character >> 4]);
                    Append("0123456789abcdef"[character & 15]);
                    start = index + 1;
                }
            }
            Append(text.AsSpan(start));
            Append('"');
        }

        private void Append(ReadOnlySpan<char> text)
        {
            if (!text.IsEmpty)
            {
                Reserve(Utf8.Strict.GetMaxByteCount(text.Length));
                length += Utf8.Strict.GetBytes(text, bytes.AsSpan(length));
            }
        }

        private void Reserve(int more)
        {
            if (length + more > bytes.Length)
            {
                Array.Resize(ref bytes, 2 * (length + more));
            }
        }
    }
}
