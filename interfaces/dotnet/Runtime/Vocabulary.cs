using System;
using System.Collections.Generic;
using System.Linq;
using Tercel.Interop;

namespace Tercel
{
    /// <summary>A game's sensors, commands, events and shared world. Knowledge is checked against it as it loads.</summary>
    public sealed class Vocabulary : IDisposable
    {
        internal Vocabulary(HandleId id) => Handle = new OwnedHandle(id, nameof(Vocabulary), Native.tercel_vocabulary_free);

        internal OwnedHandle Handle { get; }

        /// <summary>Starts to declare one from C# types.</summary>
        public static VocabularyBuilder Declare(string name) => new(name);

        /// <summary>Reads one that is written as <see cref="ToJson"/> writes it.</summary>
        public static Vocabulary FromJson(string json)
        {
            Native.tercel_vocabulary_new(Utf8.Of(json), out HandleId id).Check();
            return new Vocabulary(id);
        }

        /// <summary>The text of a <c>.json</c> file, which an operator file can import and <c>tercel check --game</c> takes.</summary>
        public string ToJson()
        {
            using Lease vocabulary = Handle.Use();
            Native.tercel_vocabulary_json(vocabulary, out IntPtr json).Check();
            return Utf8.Copy(json);
        }

        /// <summary>Frees it. What was made from it is not affected.</summary>
        public void Dispose() => Handle.Dispose();
    }

    /// <summary>Gathers a <see cref="Vocabulary"/> from the types that the game will sense, send and read.</summary>
    public sealed class VocabularyBuilder
    {
        private readonly string name;
        private readonly Dictionary<string, string> commands = new();
        private readonly Dictionary<string, string> events = new();
        private string sensors = "{}";
        private string world = "{}";

        internal VocabularyBuilder(string name) => this.name = name;

        /// <summary>Declares the sensors, which are the fields of this struct.</summary>
        public VocabularyBuilder Sensors<T>() where T : struct, IFields => Sensors(default(T));

        /// <summary>Declares the sensors, which are the fields of this object.</summary>
        public VocabularyBuilder Sensors(IFields sample)
        {
            sensors = FieldDeclarer.Declare(sample);
            return this;
        }

        /// <summary>Declares the world that a population shares, which is the fields of this struct.</summary>
        public VocabularyBuilder World<T>() where T : struct, IFields => World(default(T));

        /// <summary>Declares the world that a population shares, which is the fields of this object.</summary>
        public VocabularyBuilder World(IFields sample)
        {
            world = FieldDeclarer.Declare(sample);
            return this;
        }

        /// <summary>Declares a command, whose parameters are the fields of this struct.</summary>
        public VocabularyBuilder Command<T>() where T : struct, ICommand =>
            Add(commands, default(T).Name, FieldDeclarer.Declare(default(T)));

        /// <summary>Declares a command that has no parameters.</summary>
        public VocabularyBuilder Command(string command) => Add(commands, command, "{}");

        /// <summary>Declares an event, whose values are the fields of this struct.</summary>
        public VocabularyBuilder Event<T>() where T : struct, IEvent =>
            Add(events, default(T).Name, FieldDeclarer.Declare(default(T)));

        /// <summary>Declares an event that has no values.</summary>
        public VocabularyBuilder Event(string eventName) => Add(events, eventName, "{}");

        /// <summary>Makes the vocabulary.</summary>
        public Vocabulary Build() => Vocabulary.FromJson(
            $"{{\"name\": {Quoted(name)}, \"sensors\": {sensors}, \"commands\": {Objects(commands)}, " +
            $"\"events\": {Objects(events)}, \"world\": {world}}}");

        private VocabularyBuilder Add(Dictionary<string, string> declared, string key, string fields) =>
            declared.TryAdd(key, fields) ? this : throw new ArgumentException($"`{key}` is declared twice");

        private static string Objects(Dictionary<string, string> declared) =>
            $"{{{string.Join(", ", declared.Select(it => $"{Quoted(it.Key)}: {{\"Object\": {it.Value}}}"))}}}";

        private static string Quoted(string text)
        {
            var json = new JsonText();
            json.Quote(text);
            return json.ToString();
        }
    }
}
