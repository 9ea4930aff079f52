using System;
using System.Collections.Generic;
using Tercel.Interop;

namespace Tercel
{
    /// <summary>Compiled knowledge, which any number of agents share. A <see cref="Loader"/> has more ways to load it.</summary>
    public sealed class Knowledge : IDisposable
    {
        private readonly OwnedHandle handle;

        internal Knowledge(HandleId id, bool hasFunctions)
        {
            HasFunctions = hasFunctions;
            handle = new OwnedHandle(id, nameof(Knowledge), Native.tercel_knowledge_free);
            using Lease knowledge = handle.Use();
            Native.tercel_knowledge_warning_count(knowledge, out nuint count).Check();
            var warnings = new Diagnostic[count];
            for (uint index = 0; index < warnings.Length; index++)
            {
                Native.tercel_knowledge_warning(knowledge, index, out CDiagnostic warning).Check();
                warnings[index] = new Diagnostic(warning);
            }
            Warnings = warnings;
        }

        /// <summary>What was doubtful in it, but did not stop the load.</summary>
        public IReadOnlyList<Diagnostic> Warnings { get; }

        internal bool HasFunctions { get; }

        /// <inheritdoc cref="Loader.Load(string)" />
        public static Knowledge Load(string name, Vocabulary? vocabulary = null)
        {
            using var loader = new Loader(vocabulary);
            return loader.Load(name);
        }

        /// <inheritdoc cref="Loader.Parse" />
        public static Knowledge Parse(string name, string source, Vocabulary? vocabulary = null)
        {
            using var loader = new Loader(vocabulary);
            return loader.Parse(name, source);
        }

        /// <summary>A new copy of the vocabulary that an operator file declares in its <c>sensors</c> and <c>commands</c>.</summary>
        public Vocabulary GetVocabulary()
        {
            using Lease knowledge = handle.Use();
            Native.tercel_knowledge_vocabulary(knowledge, out HandleId id).Check();
            return new Vocabulary(id);
        }

        /// <summary>Frees it. Agents that have it keep it.</summary>
        public void Dispose() => handle.Dispose();

        internal Lease Use() => handle.Use();
    }
}
