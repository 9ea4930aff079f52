using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Reflection;

namespace Tercel.Tests
{
    /// <summary>Runs every public static method of the classes whose names end in Tests. Usage: Tests CHECKOUT</summary>
    internal static class Program
    {
        private static string checkout;

        public static string Read(string path) => File.ReadAllText(Path.Combine(checkout, path));

        private static int Main(string[] arguments)
        {
            checkout = arguments[0];
            // A decimal comma must not reach the library.
            var culture = (CultureInfo)CultureInfo.InvariantCulture.Clone();
            culture.NumberFormat.NumberDecimalSeparator = ",";
            culture.NumberFormat.NegativeSign = "\u2212";
            CultureInfo.CurrentCulture = culture;

            MethodInfo[] tests = typeof(Program).Assembly.GetTypes()
                .Where(type => type.Name.EndsWith("Tests", StringComparison.Ordinal))
                .SelectMany(type => type.GetMethods(BindingFlags.Public | BindingFlags.Static))
                .ToArray();
            int failures = 0;
            foreach (MethodInfo test in tests)
            {
                try
                {
                    int handles = TercelLibrary.LiveHandles;
                    ((Action)test.CreateDelegate(typeof(Action)))();
                    Assert.Equal(handles, TercelLibrary.LiveHandles);
                }
                catch (Exception error)
                {
                    failures++;
                    Console.WriteLine($"{test.Name} failed: {error}");
                }
            }
            Console.WriteLine($"{tests.Length - failures} of {tests.Length} passed");
            return tests.Length > 0 && failures == 0 ? 0 : 1;
        }
    }

    internal static class Assert
    {
        public static void Equal<T>(T expected, T actual)
        {
            if (!Equals(expected, actual))
            {
                throw new Exception($"expected <{expected}>, but got <{actual}>");
            }
        }

        public static void Contains(string part, string text)
        {
            if (text == null || !text.Contains(part))
            {
                throw new Exception($"expected <{part}> in <{text}>");
            }
        }

        public static void Sequence<T>(IEnumerable<T> actual, params T[] expected) =>
            Equal(string.Join("|", expected), string.Join("|", actual));

        public static T Throws<T>(string words, Action action) where T : Exception
        {
            try
            {
                action();
            }
            catch (T error)
            {
                Contains(words, error.Message);
                return error;
            }
            throw new Exception($"expected a {typeof(T).Name}");
        }
    }
}
