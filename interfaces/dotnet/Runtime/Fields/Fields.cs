using System;
using System.Collections.Generic;

namespace Tercel
{
    /// <summary>
    /// What <see cref="IFields.Visit"/> hands its fields to. One that is null is not sensed. One that a command lacks
    /// becomes null, or else zero.
    /// </summary>
    public abstract class Fields
    {
        // The generic methods are not virtual, since an ahead-of-time compiler cannot foresee those that are.
        private protected Fields() { }

        /// <summary>Whether it fills the fields in.</summary>
        private protected virtual bool IsReading => false;

        /// <summary>Whether it takes their values.</summary>
        private protected virtual bool IsWriting => false;

        /// <summary>A choice of <c>yes</c> and <c>no</c>.</summary>
        public void Field(string name, ref bool value)
        {
            bool? optional = value;
            Field(name, ref optional);
            value = optional.GetValueOrDefault();
        }

        /// <inheritdoc cref="Field(string, ref bool)" />
        public void Field(string name, ref bool? value)
        {
            Value it = Scalar(name, ValueKind.Flag, value.HasValue ? value.Value : default(Value), null);
            value = it.IsNothing ? null : it.AsFlag;
        }

        /// <summary>An <c>Integer</c>.</summary>
        public void Field(string name, ref long value)
        {
            long? optional = value;
            Field(name, ref optional);
            value = optional.GetValueOrDefault();
        }

        /// <inheritdoc cref="Field(string, ref long)" />
        public void Field(string name, ref long? value)
        {
            Value it = Scalar(name, ValueKind.Integer, value.HasValue ? value.Value : default(Value), null);
            value = it.IsNothing ? null : it.AsInteger;
        }

        /// <summary>An <c>Integer</c>. One that is too large for the field throws.</summary>
        public void Field(string name, ref int value)
        {
            int? optional = value;
            Field(name, ref optional);
            value = optional.GetValueOrDefault();
        }

        /// <inheritdoc cref="Field(string, ref int)" />
        public void Field(string name, ref int? value)
        {
            Value it = Scalar(name, ValueKind.Integer, value.HasValue ? value.Value : default(Value), null);
            value = it.IsNothing ? null : checked((int)it.AsInteger);
        }

        /// <summary>A <c>Float</c>.</summary>
        public void Field(string name, ref double value)
        {
            double? optional = value;
            Field(name, ref optional);
            value = optional.GetValueOrDefault();
        }

        /// <inheritdoc cref="Field(string, ref double)" />
        public void Field(string name, ref double? value)
        {
            Value it = Scalar(name, ValueKind.Number, value.HasValue ? value.Value : default(Value), null);
            value = it.IsNothing ? null : it.AsNumber;
        }

        /// <summary>A <c>Float</c>.</summary>
        public void Field(string name, ref float value)
        {
            float? optional = value;
            Field(name, ref optional);
            value = optional.GetValueOrDefault();
        }

        /// <inheritdoc cref="Field(string, ref float)" />
        public void Field(string name, ref float? value)
        {
            Value it = Scalar(name, ValueKind.Number, value.HasValue ? value.Value : default(Value), null);
            value = it.IsNothing ? null : (float)it.AsNumber;
        }

        /// <summary>A <c>Text</c>.</summary>
        public void Field(string name, ref string? value)
        {
            Value it = Scalar(name, ValueKind.Text, value, null);
            value = it.IsNothing ? null : it.AsText;
        }

        /// <summary>A <c>Choice</c> of the enum's names, in which <c>FarLeft</c> is spelled <c>far-left</c>.</summary>
        public void Choice<T>(string name, ref T value) where T : unmanaged, Enum
        {
            T? optional = value;
            Choice(name, ref optional);
            value = optional.GetValueOrDefault();
        }

        /// <inheritdoc cref="Choice{T}(string, ref T)" />
        public void Choice<T>(string name, ref T? value) where T : unmanaged, Enum
        {
            string? word = IsWriting && value.HasValue ? Choices<T>.WordOf(name, value.Value) : null;
            Value it = Scalar(name, ValueKind.Text, word, Choices<T>.Words);
            if (IsReading)
            {
                value = it.IsNothing ? null : Choices<T>.Parse(name, it.AsText);
            }
        }

        /// <summary>An <c>Object</c>, with fields of its own.</summary>
        public void Group<T>(string name, ref T value) where T : struct, IFields
        {
            if (!VisitObject(name, true, ref value))
            {
                value = default;
            }
        }

        /// <inheritdoc cref="Group{T}(string, ref T)" />
        public void Group<T>(string name, ref T? value) where T : struct, IFields
        {
            T inner = value.GetValueOrDefault();
            bool isPresent = VisitObject(name, value.HasValue, ref inner);
            if (IsReading)
            {
                value = isPresent ? inner : null;
            }
        }

        /// <summary>
        /// A <c>Set</c> of objects. From tick to tick a member is known by its <see cref="Key(Value)"/>, or else by its field
        /// <c>id</c> or <c>name</c>, or else by its place. Reading a command refills the list, and makes one if it is null.
        /// </summary>
        public void Set<T>(string name, ref List<T>? members) where T : struct, IFields
        {
            int count = StartMembers(name, ref members);
            for (int index = 0; index < count; index++)
            {
                T member = IsWriting ? members![index] : default;
                VisitObject(null, true, ref member);
                if (IsReading)
                {
                    members!.Add(member);
                }
            }
            EndSet();
        }

        /// <summary>A <c>Set</c> of plain values.</summary>
        public void Set(string name, ref List<string>? members) => SetOf(name, ValueKind.Text, ref members, it => it, it => it.AsText);

        /// <summary>A <c>Set</c> of plain values.</summary>
        public void Set(string name, ref List<long>? members) => SetOf(name, ValueKind.Integer, ref members, it => it, it => it.AsInteger);

        /// <summary>A <c>Set</c> of plain values.</summary>
        public void Set(string name, ref List<double>? members) => SetOf(name, ValueKind.Number, ref members, it => it, it => it.AsNumber);

        /// <summary>Tells a sensed object apart from others, by a value that knowledge does not see.</summary>
        public void Key(Value key)
        {
            if (IsWriting)
            {
                Scalar("$key", key.Kind, key, null);
            }
        }

        /// <inheritdoc cref="Key(Value)" />
        public void Key(ulong key) => Key((Value)unchecked((long)key));

        /// <summary>Visits one value, and gives what it is afterwards. A member of a set has no name.</summary>
        private protected abstract Value Scalar(string? name, ValueKind kind, Value value, string[]? choices);

        /// <summary>Whether to visit an object's fields, after which <see cref="EndObject"/> is called.</summary>
        private protected abstract bool BeginObject(string? name, bool isPresent);

        private protected abstract void EndObject();

        /// <summary>How many members to visit, of a list that has <paramref name="count"/>.</summary>
        private protected abstract int BeginSet(string name, int count);

        private protected abstract void EndSet();

        private protected bool VisitObject<T>(string? name, bool isPresent, ref T value) where T : IFields
        {
            if (!BeginObject(name, isPresent))
            {
                return false;
            }
            value.Visit(this);
            EndObject();
            return true;
        }

        private void SetOf<T>(string name, ValueKind kind, ref List<T>? members, Func<T, Value> wrap, Func<Value, T> unwrap)
        {
            int count = StartMembers(name, ref members);
            for (int index = 0; index < count; index++)
            {
                Value member = Scalar(null, kind, IsWriting ? wrap(members![index]) : default, null);
                if (IsReading)
                {
                    members!.Add(unwrap(member));
                }
            }
            EndSet();
        }

        private int StartMembers<T>(string name, ref List<T>? members)
        {
            if (IsReading)
            {
                (members ??= new List<T>()).Clear();
            }
            return BeginSet(name, members?.Count ?? 0);
        }
    }
}
