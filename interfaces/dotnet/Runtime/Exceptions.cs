using System;
using System.Collections.Generic;
using Tercel.Interop;

namespace Tercel
{
    /// <summary>The base of Tercel's own exceptions. Thrown as it is, it means a fault in the library.</summary>
    public class TercelException : Exception
    {
        internal TercelException(string message) : base(message) { }
    }

    /// <summary>Knowledge does not load. The message shows each mistake with its line of the source.</summary>
    public sealed class LoadException : TercelException
    {
        internal LoadException(string message, Diagnostic[] diagnostics) : base(message) => Diagnostics = diagnostics;

        /// <summary>Every error and warning that the load found.</summary>
        public IReadOnlyList<Diagnostic> Diagnostics { get; }
    }

    /// <summary>A sensor, an event or the world does not fit the vocabulary. The message names it.</summary>
    public sealed class SensorException : TercelException
    {
        internal SensorException(string message) : base(message) { }
    }

    /// <summary>A snapshot is damaged or of other knowledge, or an agent cannot take up new knowledge.</summary>
    public sealed class SnapshotException : TercelException
    {
        internal SnapshotException(string message) : base(message) { }
    }

    /// <summary>One error or warning of a load.</summary>
    public sealed class Diagnostic
    {
        internal Diagnostic(CDiagnostic diagnostic)
        {
            Message = Utf8.Copy(diagnostic.Message);
            File = diagnostic.Line == 0 ? null : Utf8.Copy(diagnostic.File);
            Line = (int)diagnostic.Line;
            Column = (int)diagnostic.Column;
            IsError = diagnostic.IsError == CBool.True;
        }

        /// <summary>What is wrong, without the place.</summary>
        public string Message { get; }

        /// <summary>The file, or null if it has no place.</summary>
        public string? File { get; }

        /// <summary>Counted from 1, or 0 if it has no place.</summary>
        public int Line { get; }

        /// <summary>Counted from 1 in Unicode characters, or 0 if it has no place.</summary>
        public int Column { get; }

        /// <summary>Whether it stops the load.</summary>
        public bool IsError { get; }

        /// <summary>One line, in the form that editors make a link of.</summary>
        public override string ToString() =>
            $"{(File == null ? "" : $"{File}({Line},{Column}): ")}{(IsError ? "error" : "warning")}: {Message}";
    }
}
