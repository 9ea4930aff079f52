using System;
using System.Collections;
using System.Collections.Generic;
using Tercel.Interop;

namespace Tercel
{
    /// <summary>An agent's commands of one step. A <c>foreach</c> over it makes no garbage.</summary>
    public readonly struct CommandList : IReadOnlyList<Command>
    {
        private readonly Agent owner;
        private readonly int step;

        internal CommandList(Agent owner, int count)
        {
            this.owner = owner;
            step = owner.Population.Steps;
            Count = count;
        }

        /// <inheritdoc />
        public int Count { get; }

        /// <inheritdoc />
        public Command this[int index] =>
            (uint)index < Count ? new Command(owner, index, step) : throw new ArgumentOutOfRangeException(nameof(index));

        /// <inheritdoc cref="IEnumerable{T}.GetEnumerator" />
        public Enumerator GetEnumerator() => new(this);

        /// <summary>The commands as a JSON list, for a person to read.</summary>
        public override string ToString()
        {
            if (step != owner?.Population.Steps)
            {
                return "the commands of an earlier step";
            }
            using Lease agent = owner.Use();
            Native.tercel_commands_json(agent, out IntPtr json).Check();
            return Utf8.Copy(json);
        }

        IEnumerator<Command> IEnumerable<Command>.GetEnumerator() => GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        /// <summary>Goes through the commands, oldest first.</summary>
        public struct Enumerator : IEnumerator<Command>
        {
            private readonly CommandList commands;
            private int index;

            internal Enumerator(CommandList commands)
            {
                this.commands = commands;
                index = -1;
            }

            /// <inheritdoc />
            public readonly Command Current => commands[index];

            readonly object IEnumerator.Current => Current;

            /// <inheritdoc />
            public bool MoveNext() => ++index < commands.Count;

            /// <inheritdoc />
            public void Reset() => index = -1;

            /// <inheritdoc />
            public readonly void Dispose() { }
        }
    }
}
