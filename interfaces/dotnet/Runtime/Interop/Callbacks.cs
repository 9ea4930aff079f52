using System;
using System.Runtime.InteropServices;

namespace Tercel.Interop
{
    /// <summary>Ahead-of-time compilers know this attribute by its name alone, so it need not be Unity's own.</summary>
    [AttributeUsage(AttributeTargets.Method)]
    internal sealed class MonoPInvokeCallbackAttribute : Attribute
    {
        public MonoPInvokeCallbackAttribute(Type delegateType) => DelegateType = delegateType;

        public Type DelegateType { get; }
    }

    /// <summary>How the library calls a <see cref="HostFunction"/>. Its context is a <see cref="GCHandle"/> to it.</summary>
    internal static unsafe class Callbacks
    {
        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        private delegate void CallDelegate(IntPtr context, CValue* arguments, UIntPtr count, CValue* result);

        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        private delegate void ReleaseDelegate(IntPtr context);

        // The pointers are valid for as long as their delegates are kept.
        private static readonly CallDelegate CallKept = Call;
        private static readonly ReleaseDelegate ReleaseKept = Release;

        public static readonly IntPtr CallPointer = Marshal.GetFunctionPointerForDelegate(CallKept);
        public static readonly IntPtr ReleasePointer = Marshal.GetFunctionPointerForDelegate(ReleaseKept);

        [ThreadStatic] private static Value[]? values;
        [ThreadStatic] private static ResultText? resultText;

        [MonoPInvokeCallback(typeof(CallDelegate))]
        private static void Call(IntPtr context, CValue* arguments, UIntPtr count, CValue* result)
        {
            try
            {
                int length = (int)count;
                if (values == null || values.Length < length)
                {
                    values = new Value[length];
                }
                for (int index = 0; index < length; index++)
                {
                    values[index] = FromC(arguments[index]);
                }
                var function = (HostFunction)GCHandle.FromIntPtr(context).Target;
                *result = ToC(function(values.AsSpan(0, length)));
            }
            catch (Exception error)
            {
                // No exception may unwind through the library.
                *result = Text(CValueKind.Error, $"{error.GetType().Name}: {error.Message}");
            }
        }

        [MonoPInvokeCallback(typeof(ReleaseDelegate))]
        private static void Release(IntPtr context) => GCHandle.FromIntPtr(context).Free();

        private static Value FromC(CValue value) => value.Kind switch
        {
            CValueKind.Integer => (Value)value.Integer,
            CValueKind.Number => (Value)value.Number,
            _ => (Value)Utf8.Share(value.Text),
        };

        private static CValue ToC(Value value) => value.Kind switch
        {
            ValueKind.Integer => new CValue { Kind = CValueKind.Integer, Integer = value.AsInteger },
            ValueKind.Number => new CValue { Kind = CValueKind.Number, Number = value.AsNumber },
            ValueKind.Flag or ValueKind.Text => Text(CValueKind.Text, value.AsText),
            _ => default,
        };

        private static CValue Text(CValueKind kind, string text) =>
            new() { Kind = kind, Text = (resultText ??= new ResultText()).Keep(text) };

        /// <summary>A thread's last result, which the library copies after the function has returned.</summary>
        private sealed class ResultText
        {
            private IntPtr text;

            ~ResultText() => Marshal.FreeCoTaskMem(text);

            public IntPtr Keep(string next)
            {
                IntPtr last = text;
                text = Marshal.StringToCoTaskMemUTF8(next.Replace('\0', '\uFFFD'));
                Marshal.FreeCoTaskMem(last);
                return text;
            }
        }
    }
}
