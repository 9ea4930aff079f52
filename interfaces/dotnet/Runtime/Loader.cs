using System;
using System.Runtime.InteropServices;
using Tercel.Interop;

namespace Tercel
{
    /// <summary>
    /// A function that knowledge calls. It runs on the thread that steps the agent, or on the loader's for a Soar file's
    /// <c>run</c> command. It cannot call Tercel. An exception becomes a notice that names the rule.
    /// </summary>
    public delegate Value HostFunction(Span<Value> arguments);

    /// <summary>Loads knowledge with parameters, with files that are not on the disk, or with the game's functions.</summary>
    public sealed class Loader : IDisposable
    {
        private readonly OwnedHandle handle;
        private bool hasFunctions;

        /// <summary>Makes one whose knowledge is checked against the vocabulary, if there is one.</summary>
        public Loader(Vocabulary? vocabulary = null)
        {
            using Lease lease = vocabulary == null ? default : vocabulary.Handle.Use();
            Native.tercel_loader_new(lease, out HandleId id).Check();
            handle = new OwnedHandle(id, nameof(Loader), Native.tercel_loader_free);
        }

        /// <summary>Replaces a parameter of an operator file. The value is written as in a file: <c>3</c>, <c>'left'</c> or <c>[1, 2]</c>.</summary>
        public Loader SetParameter(string name, string value)
        {
            using Lease loader = handle.Use();
            Native.tercel_loader_set_parameter(loader, Utf8.Of(name), Utf8.Of(value)).Check();
            return this;
        }

        /// <summary>Gives it a file to load or to import, as from an asset. A loader that has files never reads the disk.</summary>
        public Loader AddFile(string path, byte[] content)
        {
            using Lease loader = handle.Use();
            int length = (content ?? throw new ArgumentNullException(nameof(content))).Length;
            Native.tercel_loader_add_file(loader, Utf8.Of(path), content, (nuint)length).Check();
            return this;
        }

        /// <inheritdoc cref="AddFile(string, byte[])" />
        public Loader AddFile(string path, string text) => AddFile(path, Utf8.Strict.GetBytes(text));

        /// <summary>Lets knowledge call a function by this name. It is kept for as long as any agent may call it.</summary>
        public Loader AddFunction(string name, HostFunction function)
        {
            using Lease loader = handle.Use();
            byte[] encoded = Utf8.Of(name);
            GCHandle context = GCHandle.Alloc(function ?? throw new ArgumentNullException(nameof(function)));
            Status status = Native.tercel_loader_add_function(
                loader, encoded, Callbacks.CallPointer, GCHandle.ToIntPtr(context), Callbacks.ReleasePointer);
            if (status != Status.Ok)
            {
                context.Free();
            }
            status.Check();
            hasFunctions = true;
            return this;
        }

        /// <summary>Loads the built-in knowledge of this name, or else the file.</summary>
        /// <exception cref="LoadException">It has mistakes.</exception>
        public Knowledge Load(string name) => Load(Utf8.Of(name), null);

        /// <summary>Loads text, as if from a file of this name: operators if that ends in <c>.ron</c>, or else Soar rules.</summary>
        /// <exception cref="LoadException">It has mistakes.</exception>
        public Knowledge Parse(string name, string source) => Load(Utf8.Of(name), Utf8.Of(source));

        /// <summary>Frees it. What it has loaded is not affected.</summary>
        public void Dispose() => handle.Dispose();

        private Knowledge Load(byte[] name, byte[]? source)
        {
            using Lease loader = handle.Use();
            Native.tercel_loader_load(loader, name, source, out HandleId id).Check();
            return new Knowledge(id, hasFunctions);
        }
    }
}
