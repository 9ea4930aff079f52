using System;
using System.Linq;
using System.Runtime.InteropServices;
using System.Text.RegularExpressions;

namespace Tercel
{
    /// <summary>The words for an enum's values.</summary>
    internal static class Choices<T> where T : unmanaged, Enum
    {
        private static readonly string[] Names = Enum.GetNames(typeof(T));
        private static readonly T[] Values = Array.ConvertAll(Names, name => (T)Enum.Parse(typeof(T), name));

        public static readonly string[] Words = Names
            .Select(name => Regex.Replace(name, @"(?<=[\p{Ll}\d])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})", "-").ToLowerInvariant())
            .ToArray();

        public static string WordOf(string field, T value)
        {
            // Comparing their bytes boxes nothing, on any runtime.
            ReadOnlySpan<byte> wanted = MemoryMarshal.AsBytes(MemoryMarshal.CreateReadOnlySpan(ref value, 1));
            for (int index = 0; index < Values.Length; index++)
            {
                if (wanted.SequenceEqual(MemoryMarshal.AsBytes(Values.AsSpan(index, 1))))
                {
                    return Words[index];
                }
            }
            throw new SensorException($"`{field}` is {value}, which is no single name of {typeof(T).Name}");
        }

        public static T Parse(string field, string word)
        {
            int index = Array.IndexOf(Words, word);
            return index >= 0
                ? Values[index]
                : throw new ArgumentException($"`{field}` is `{word}`, which is no name of {typeof(T).Name}");
        }
    }
}
