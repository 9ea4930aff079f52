using System;
using System.Runtime.InteropServices;

namespace Tercel.Interop
{
    /// <summary>The functions of <c>tercel.h</c>. A <c>byte[]?</c> is a string from <see cref="Utf8"/>.</summary>
    internal static class Native
    {
#if (UNITY_IOS || UNITY_WEBGL) && !UNITY_EDITOR
        // These link the static library into the game.
        private const string Library = "__Internal";
#else
        private const string Library = "tercel_c";
#endif

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_agent_free(HandleId agent);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_agent_has_thought(HandleId agent, out CBool result);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_agent_judge(HandleId agent, CBool isVictory);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_agent_new(
            HandleId population, byte[]? name, HandleId knowledge, ulong seed, out HandleId result);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_agent_reload(HandleId agent, HandleId knowledge);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_agent_restore(
            HandleId population, byte[]? name, HandleId knowledge, byte[]? snapshot, CBool adapts, out HandleId result);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_agent_reward(HandleId agent, double amount);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_agent_send(HandleId agent, byte[]? name, byte[]? json);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_agent_set_rate(HandleId agent, double rate);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_agent_set_team(HandleId agent, byte[]? team);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_agent_set_trait(HandleId agent, byte[]? name, byte[]? json);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_agent_snapshot(HandleId agent, out IntPtr result);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_agent_speech(HandleId agent, out IntPtr result);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_agent_stack(HandleId agent, out IntPtr result);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_agent_step(HandleId agent);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_agent_stopped(HandleId agent, out IntPtr result);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_agent_value(HandleId agent, byte[]? name, out IntPtr result);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_agent_why(HandleId agent, byte[]? name, out IntPtr result);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_command_answer(HandleId agent, byte[]? id, CBool hasSucceeded);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_command_count(HandleId agent, out nuint result);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_command_fail(HandleId agent, byte[]? id, byte[]? reason);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_command_flag(HandleId agent, nuint index, byte[]? path, out CBool result);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_command_id(HandleId agent, nuint index, out IntPtr result);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_command_integer(
            HandleId agent, nuint index, byte[]? path, out long result);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_command_is_held(HandleId agent, nuint index, out CBool result);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_command_length(
            HandleId agent, nuint index, byte[]? path, out nuint result);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_command_name(HandleId agent, nuint index, out IntPtr result);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_command_number(
            HandleId agent, nuint index, byte[]? path, out double result);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_command_text(HandleId agent, nuint index, byte[]? path, out IntPtr result);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_commands_json(HandleId agent, out IntPtr result);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_error_diagnostic(nuint index, out CDiagnostic result);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern nuint tercel_error_diagnostic_count();

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern IntPtr tercel_error_message();

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_knowledge_free(HandleId knowledge);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_knowledge_vocabulary(HandleId knowledge, out HandleId result);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_knowledge_warning(HandleId knowledge, nuint index, out CDiagnostic result);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_knowledge_warning_count(HandleId knowledge, out nuint result);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern nuint tercel_live_handles();

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_loader_add_file(HandleId loader, byte[]? path, byte[] bytes, nuint length);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_loader_add_function(
            HandleId loader, byte[]? name, IntPtr function, IntPtr context, IntPtr release);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_loader_free(HandleId loader);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_loader_load(
            HandleId loader, byte[]? name, byte[]? source, out HandleId result);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_loader_new(HandleId vocabulary, out HandleId result);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_loader_set_parameter(HandleId loader, byte[]? name, byte[]? value);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_population_finish_recording(HandleId population);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_population_free(HandleId population);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_population_leave_pending(HandleId population, byte[]? command);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_population_new(HandleId vocabulary, out HandleId result);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_population_notices(HandleId population, out IntPtr result);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_population_open_brains(HandleId population, byte[]? path, CBool areFrozen);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_population_record(HandleId population, byte[]? path);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_population_restore(HandleId population, byte[]? snapshot);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_population_save_brains(HandleId population);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_population_set_frame_budget(HandleId population, ulong work);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_population_set_parallel(HandleId population, CBool isParallel);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_population_share(HandleId population, byte[]? json);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_population_snapshot(HandleId population, out IntPtr result);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_population_step(HandleId population);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_set_flag(HandleId agent, byte[]? path, CBool value);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_set_integer(HandleId agent, byte[]? path, long value);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_set_json(HandleId agent, byte[]? json);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_set_number(HandleId agent, byte[]? path, double value);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_set_text(HandleId agent, byte[]? path, byte[]? value);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_set_threads(uint threads);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_team_set(
            HandleId population, byte[]? team, byte[]? variable, byte[]? json);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_team_value(
            HandleId population, byte[]? team, byte[]? variable, out IntPtr result);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_team_variables(HandleId population, byte[]? team, out IntPtr result);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_unset(HandleId agent, byte[]? path);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_vocabulary_free(HandleId vocabulary);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_vocabulary_json(HandleId vocabulary, out IntPtr result);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern Status tercel_vocabulary_new(byte[]? json, out HandleId result);
    }
}
