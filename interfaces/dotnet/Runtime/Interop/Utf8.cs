using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;

namespace Tercel.Interop
{
    /// <summary>Strings to and from the library, with no garbage for those that recur.</summary>
    internal static class Utf8
    {
        /// <summary>No call has more strings than this.</summary>
        private const int Buffers = 3;
        /// <summary>Longer strings, such as snapshots, are not worth keeping memory for.</summary>
        private const int LongestKept = 1024;
        private const int MostShared = 8192;

        /// <summary>It refuses half of a surrogate pair, which the usual one would replace.</summary>
        public static readonly Encoding Strict = new UTF8Encoding(false, true);

        [ThreadStatic] private static byte[]?[]? buffers;
        [ThreadStatic] private static int nextBuffer;
        [ThreadStatic] private static Dictionary<ulong, string>? shared;

        /// <summary>An argument that ends in a zero. It lasts until this thread has made three more.</summary>
        public static byte[] Of(string text) =>
            Of((text ?? throw new ArgumentNullException(nameof(text), "a string for Tercel is null")).AsSpan());

        public static byte[]? OrNull(string? text) => text == null ? null : Of(text);

        public static byte[] Of(ReadOnlySpan<char> text)
        {
            if (text.IndexOf('\0') >= 0)
            {
                throw new ArgumentException("a string for Tercel cannot contain the character U+0000");
            }
            buffers ??= new byte[Buffers][];
            nextBuffer = (nextBuffer + 1) % Buffers;
            byte[] bytes = text.Length > LongestKept
                ? new byte[Strict.GetByteCount(text) + 1]
                : buffers[nextBuffer] ??= new byte[Strict.GetMaxByteCount(LongestKept) + 1];
            bytes[text.IsEmpty ? 0 : Strict.GetBytes(text, bytes)] = 0;
            return bytes;
        }

        public static string Copy(IntPtr text) => Marshal.PtrToStringUTF8(text);

        /// <summary>Decodes a result into <paramref name="room"/>, or into a new array if it is too long for that.</summary>
        public static unsafe Span<char> Decode(IntPtr text, Span<char> room)
        {
            int length = 0;
            while (((byte*)text)[length] != 0)
            {
                length++;
            }
            room = length <= room.Length ? room : new char[length];
            return room.Slice(0, length == 0 ? 0 : Strict.GetChars(new ReadOnlySpan<byte>((byte*)text, length), room));
        }

        /// <summary>The same string object as the last time that this thread met this result.</summary>
        public static string Share(IntPtr text) => Share(Decode(text, stackalloc char[LongestKept]));

        // Here and elsewhere a span that is indexed is not read-only, since Mono 6 lacks that one's indexer.
        public static string Share(Span<char> text)
        {
            if (text.Length > LongestKept)
            {
                return text.ToString();
            }
            // netstandard2.1 cannot look a string up by a span, so the key is its FNV-1a hash.
            ulong hash = 14695981039346656037;
            foreach (char character in text)
            {
                hash = (hash ^ character) * 1099511628211;
            }
            shared ??= new Dictionary<ulong, string>();
            if (shared.TryGetValue(hash, out string known) && text.SequenceEqual(known.AsSpan()))
            {
                return known;
            }
            if (shared.Count == MostShared)
            {
                shared.Clear();
            }
            return shared[hash] = text.ToString();
        }
    }
}
