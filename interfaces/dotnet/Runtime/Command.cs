using System;
using Tercel.Interop;

namespace Tercel
{
    /// <summary>One command of an agent's. It can be read until its population's next step.</summary>
    public readonly struct Command
    {
        private readonly Agent owner;
        private readonly nuint index;
        private readonly int step;

        internal Command(Agent owner, int index, int step)
        {
            this.owner = owner;
            this.index = (nuint)index;
            this.step = step;
        }

        /// <summary>What knowledge calls it.</summary>
        public string Name
        {
            get
            {
                using Lease agent = Use();
                Native.tercel_command_name(agent, index, out IntPtr name).Check();
                return Utf8.Share(name);
            }
        }

        /// <summary>What to answer it by, in this tick or a later one. A held command keeps its id.</summary>
        public CommandId Id
        {
            get
            {
                using Lease agent = Use();
                Native.tercel_command_id(agent, index, out IntPtr id).Check();
                return CommandId.Read(Utf8.Decode(id, stackalloc char[CommandId.MaxLength]));
            }
        }

        /// <summary>Whether it is given again in every step, until its operator ends.</summary>
        public bool IsHeld
        {
            get
            {
                using Lease agent = Use();
                Native.tercel_command_is_held(agent, index, out CBool isHeld).Check();
                return isHeld == CBool.True;
            }
        }

        /// <summary>Reads it into a new struct, if it is the command that the struct names.</summary>
        public bool Is<T>(out T parameters) where T : struct, ICommand
        {
            parameters = default;
            return TryRead(ref parameters);
        }

        /// <summary>As <see cref="Is"/>, but into a struct that you keep, whose lists are used again.</summary>
        public bool TryRead<T>(ref T parameters) where T : struct, ICommand
        {
            if (Name != parameters.Name)
            {
                return false;
            }
            FieldReader.Read(this, ref parameters);
            return true;
        }

        /// <summary>
        /// A parameter by a path such as <c>to.x</c> or <c>ways.0</c>, or null if it is absent. With no path it is the
        /// plain value, as in Soar's <c>^thrust 3</c>.
        /// </summary>
        public double? GetNumber(string? path = null) =>
            Parameter(Utf8.OrNull(path), ValueKind.Number) is { IsNothing: false } it ? it.AsNumber : null;

        /// <inheritdoc cref="GetNumber" />
        public long? GetInteger(string? path = null) =>
            Parameter(Utf8.OrNull(path), ValueKind.Integer) is { IsNothing: false } it ? it.AsInteger : null;

        /// <inheritdoc cref="GetNumber" />
        public bool? GetFlag(string? path = null) =>
            Parameter(Utf8.OrNull(path), ValueKind.Flag) is { IsNothing: false } it ? it.AsFlag : null;

        /// <inheritdoc cref="GetNumber" />
        public string? GetText(string? path = null) =>
            Parameter(Utf8.OrNull(path), ValueKind.Text) is { IsNothing: false } it ? it.AsText : null;

        /// <summary>How many members a parameter has that is a set.</summary>
        public int GetCount(string path) => Length(Utf8.Of(path)) ?? 0;

        /// <summary>Its name.</summary>
        public override string ToString() => step == owner?.Population.Steps ? Name : "a command of an earlier step";

        internal Value Parameter(byte[]? path, ValueKind kind)
        {
            using Lease agent = Use();
            return kind switch
            {
                ValueKind.Flag when Native.tercel_command_flag(agent, index, path, out CBool flag).IsPresent() =>
                    (Value)(flag == CBool.True),
                ValueKind.Integer when Native.tercel_command_integer(agent, index, path, out long whole).IsPresent() =>
                    (Value)whole,
                ValueKind.Number when Native.tercel_command_number(agent, index, path, out double number).IsPresent() =>
                    (Value)number,
                ValueKind.Text when Native.tercel_command_text(agent, index, path, out IntPtr text).IsPresent() =>
                    (Value)Utf8.Share(text),
                _ => default,
            };
        }

        /// <summary>The number of members of a set or of fields of an object, or null if it is absent.</summary>
        internal int? Length(byte[] path)
        {
            using Lease agent = Use();
            return Native.tercel_command_length(agent, index, path, out nuint length).IsPresent() ? (int)length : null;
        }

        private Lease Use() => step == owner?.Population.Steps
            ? owner.Use()
            : throw new InvalidOperationException("this command is of an earlier step; keep its Id or its parameters");
    }
}
