using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Threading;
using Tercel.Interop;

namespace Tercel
{
    /// <summary>
    /// Agents that step together, and their log. Any thread may call it or its agents, and such calls take turns.
    /// </summary>
    public sealed class Population : IDisposable
    {
        private readonly ConcurrentDictionary<string, Team> teams = new();
        private int steps;

        /// <summary>Makes one with no agents.</summary>
        public Population(Vocabulary vocabulary)
        {
            using Lease lease = (vocabulary ?? throw new ArgumentNullException(nameof(vocabulary))).Handle.Use();
            Native.tercel_population_new(lease, out HandleId id).Check();
            Handle = new OwnedHandle(id, nameof(Population), Native.tercel_population_free);
        }

        /// <summary>The agents' new troubles in the last step: an interrupt, a spent budget, or a command outside the vocabulary.</summary>
        public IReadOnlyList<string> Notices
        {
            get
            {
                using Lease population = Handle.Use();
                Native.tercel_population_notices(population, out IntPtr result).Check();
                string lines = Utf8.Share(result);
                return lines.Length == 0 ? Array.Empty<string>() : lines.TrimEnd('\n').Split('\n');
            }
        }

        internal OwnedHandle Handle { get; }

        /// <summary>It changes with each step, which ends the commands of the one before.</summary>
        internal int Steps => steps;

        /// <summary>Adds an agent, whose name no other has. The same knowledge, seed and sensors give the same decisions.</summary>
        public Agent Add(string name, Knowledge knowledge, ulong seed)
        {
            using Lease population = Handle.Use();
            using Lease lease = Admit(knowledge);
            Native.tercel_agent_new(population, Utf8.Of(name), lease, seed, out HandleId id).Check();
            return new Agent(this, name, id);
        }

        /// <summary>Adds the agent of a snapshot. The knowledge must be what it had, unless it <paramref name="adapts"/>.</summary>
        public Agent RestoreAgent(string name, Knowledge knowledge, string snapshot, bool adapts = false)
        {
            using Lease population = Handle.Use();
            using Lease lease = Admit(knowledge);
            Native.tercel_agent_restore(population, Utf8.Of(name), lease, Utf8.Of(snapshot), adapts.ToC(), out HandleId id)
                .Check();
            return new Agent(this, name, id);
        }

        /// <summary>One tick, in which all the agents whose turn it is sense, think and give their commands.</summary>
        /// <remarks>They think in parallel, unless one has been given knowledge with a <see cref="HostFunction"/>.</remarks>
        public void Step()
        {
            using Lease population = Handle.Use();
            Native.tercel_population_step(population).Check();
            CountStep();
        }

        /// <summary>Limits the work of each step, so that only some agents may have a turn in it. 0 is no limit.</summary>
        public void SetFrameBudget(ulong work)
        {
            using Lease population = Handle.Use();
            Native.tercel_population_set_frame_budget(population, work).Check();
        }

        /// <summary>Leaves commands of this name unanswered until <see cref="Agent.Complete"/> or <see cref="Agent.Fail"/>.</summary>
        public void LeavePending(string command)
        {
            using Lease population = Handle.Use();
            Native.tercel_population_leave_pending(population, Utf8.Of(command)).Check();
        }

        /// <summary>Sets the whole of the world that all the agents read. A snapshot does not have it.</summary>
        public void Share<T>(T world) where T : IFields
        {
            using Lease population = Handle.Use();
            Native.tercel_population_share(population, FieldWriter.Write(world)).Check();
        }

        /// <summary>Sets the whole of the world from a JSON object.</summary>
        public void ShareJson(string json)
        {
            using Lease population = Handle.Use();
            Native.tercel_population_share(population, Utf8.Of(json)).Check();
        }

        /// <summary>The team of this name. All agents start in the one whose name is empty.</summary>
        public Team Team(string name = "") => teams.GetOrAdd(name, (key, population) => new Team(population, key), this);

        /// <summary>Records a log from now on, for <c>tercel view</c>. It replaces an older log, and no other file.</summary>
        public void Record(string path)
        {
            using Lease population = Handle.Use();
            Native.tercel_population_record(population, Utf8.Of(path)).Check();
        }

        /// <summary>Ends the log, and throws if some of it was not written. A log that fails does not stop the steps.</summary>
        public void FinishRecording()
        {
            using Lease population = Handle.Use();
            Native.tercel_population_finish_recording(population).Check();
        }

        /// <summary>Takes its communal brains from a file, which need not exist yet. Frozen ones learn nothing.</summary>
        public void OpenBrains(string path, bool areFrozen = false)
        {
            using Lease population = Handle.Use();
            Native.tercel_population_open_brains(population, Utf8.Of(path), areFrozen.ToC()).Check();
        }

        /// <summary>Adds what its brains have learned to their file. Nothing else saves them.</summary>
        public void SaveBrains()
        {
            using Lease population = Handle.Use();
            Native.tercel_population_save_brains(population).Check();
        }

        /// <summary>What the agents share, to save beside their own snapshots: the frame budget, the brains, the teams and the tick.</summary>
        public string Snapshot()
        {
            using Lease population = Handle.Use();
            Native.tercel_population_snapshot(population, out IntPtr snapshot).Check();
            return Utf8.Copy(snapshot);
        }

        /// <summary>Makes a population with no agents go on from a snapshot. Then restore its agents under their old names.</summary>
        public void Restore(string snapshot)
        {
            using Lease population = Handle.Use();
            Native.tercel_population_restore(population, Utf8.Of(snapshot)).Check();
        }

        /// <summary>Frees it and its agents, and ends its log.</summary>
        public void Dispose() => Handle.Dispose();

        internal void CountStep() => Interlocked.Increment(ref steps);

        /// <summary>Readies it for an agent with this knowledge, and gives a lease on that.</summary>
        internal Lease Admit(Knowledge knowledge)
        {
            if ((knowledge ?? throw new ArgumentNullException(nameof(knowledge))).HasFunctions)
            {
                // Mono cannot shut down while a thread that has once run C# is alive, and the library's never end.
                using Lease population = Handle.Use();
                Native.tercel_population_set_parallel(population, CBool.False).Check();
            }
            return knowledge.Use();
        }
    }
}
