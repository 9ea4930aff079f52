using System;
using System.IO;

namespace Tercel.Interop
{
    /// <summary><c>TercelStatus</c>.</summary>
    internal enum Status
    {
        Ok,
        Argument,
        Handle,
        Knowledge,
        Sensors,
        Absent,
        Snapshot,
        Log,
        Panic,
        Brains,
    }

    internal static class StatusExtensions
    {
        /// <summary>Throws if a call has failed. The reason is the thread's, so no other call may come between.</summary>
        public static void Check(this Status status)
        {
            if (status == Status.Ok)
            {
                return;
            }
            string message = Utf8.Copy(Native.tercel_error_message());
            throw status switch
            {
                Status.Argument => new ArgumentException(message),
                Status.Handle => new ObjectDisposedException(null, message),
                Status.Knowledge => new LoadException(message, LastDiagnostics()),
                Status.Sensors => new SensorException(message),
                Status.Snapshot => new SnapshotException(message),
                Status.Log or Status.Brains => new IOException(message),
                _ => new TercelException(message),
            };
        }

        /// <summary>Whether a command has the parameter that was asked for. Any other failure throws.</summary>
        public static bool IsPresent(this Status status)
        {
            if (status == Status.Absent)
            {
                return false;
            }
            status.Check();
            return true;
        }

        private static Diagnostic[] LastDiagnostics()
        {
            var diagnostics = new Diagnostic[Native.tercel_error_diagnostic_count()];
            for (uint index = 0; index < diagnostics.Length; index++)
            {
                Native.tercel_error_diagnostic(index, out CDiagnostic diagnostic).Check();
                diagnostics[index] = new Diagnostic(diagnostic);
            }
            return diagnostics;
        }
    }
}
