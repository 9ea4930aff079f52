using System;
using System.Runtime.InteropServices;

namespace Tercel.Interop
{
    /// <summary>Any of the header's handles.</summary>
    [StructLayout(LayoutKind.Sequential)]
    internal struct HandleId
    {
        public ulong Id;
    }

    /// <summary>C's <c>bool</c>, which is one byte where the marshaller would make C#'s four.</summary>
    internal enum CBool : byte
    {
        False,
        True,
    }

    /// <summary><c>TercelDiagnostic</c>.</summary>
    [StructLayout(LayoutKind.Sequential)]
    internal struct CDiagnostic
    {
        public IntPtr Message;
        public IntPtr File;
        public uint Line;
        public uint Column;
        public CBool IsError;
    }

    /// <summary><c>TercelValueKind</c>.</summary>
    internal enum CValueKind : uint
    {
        Nothing,
        Integer,
        Number,
        Text,
        Error,
    }

    /// <summary><c>TercelValue</c>.</summary>
    [StructLayout(LayoutKind.Sequential)]
    internal struct CValue
    {
        public CValueKind Kind;
        public long Integer;
        public double Number;
        public IntPtr Text;
    }

    internal static class Conversions
    {
        public static CBool ToC(this bool flag) => flag ? CBool.True : CBool.False;
    }
}
