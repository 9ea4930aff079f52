using System;
using Tercel.Interop;

namespace Tercel
{
    /// <summary>One member of a <see cref="Population"/>. It stays there until it is removed, or the population is freed.</summary>
    public sealed class Agent
    {
        private readonly HandleId id;

        internal Agent(Population population, string name, HandleId id)
        {
            Population = population;
            Name = name;
            this.id = id;
        }

        /// <summary>The population that it is in.</summary>
        public Population Population { get; }

        /// <summary>What notices and logs call it.</summary>
        public string Name { get; }

        /// <summary>The commands of the last step: the new ones and those that it holds, oldest first.</summary>
        public CommandList Commands
        {
            get
            {
                using Lease agent = Use();
                Native.tercel_command_count(agent, out nuint count).Check();
                return new CommandList(this, (int)count);
            }
        }

        /// <summary>Whether it had a turn in the last step. If not it has no commands, and those that it held still stand.</summary>
        public bool HasThought
        {
            get
            {
                using Lease agent = Use();
                Native.tercel_agent_has_thought(agent, out CBool hasThought).Check();
                return hasThought == CBool.True;
            }
        }

        /// <summary>Its selected operators, such as <c>engage/strike</c>, with <c> + </c> between those that run side by side.</summary>
        public string Stack
        {
            get
            {
                using Lease agent = Use();
                Native.tercel_agent_stack(agent, out IntPtr stack).Check();
                return Utf8.Share(stack);
            }
        }

        /// <summary>What its rules printed in the last step.</summary>
        public string Speech
        {
            get
            {
                using Lease agent = Use();
                Native.tercel_agent_speech(agent, out IntPtr speech).Check();
                return Utf8.Share(speech);
            }
        }

        /// <summary>Why it has stopped, or null if it has not. One that has gives no commands until it is reloaded.</summary>
        public string? Stopped
        {
            get
            {
                using Lease agent = Use();
                Native.tercel_agent_stopped(agent, out IntPtr result).Check();
                string reason = Utf8.Share(result);
                return reason.Length == 0 ? null : reason;
            }
        }

        /// <summary>Replaces all its sensors, which stay until they are replaced again.</summary>
        public void Sense<T>(T sensors) where T : IFields
        {
            using Lease agent = Use();
            Native.tercel_set_json(agent, FieldWriter.Write(sensors)).Check();
        }

        /// <summary>Replaces all its sensors with those of a JSON object.</summary>
        public void SenseJson(string json)
        {
            using Lease agent = Use();
            Native.tercel_set_json(agent, Utf8.Of(json)).Check();
        }

        /// <summary>Sets one sensor by a path such as <c>enemy[42].range</c>, or unsets it if the value is nothing.</summary>
        public void Set(string path, Value value)
        {
            using Lease agent = Use();
            Status status = value.Kind switch
            {
                ValueKind.Flag => Native.tercel_set_flag(agent, Utf8.Of(path), value.AsFlag.ToC()),
                ValueKind.Integer => Native.tercel_set_integer(agent, Utf8.Of(path), value.AsInteger),
                ValueKind.Number => Native.tercel_set_number(agent, Utf8.Of(path), value.AsNumber),
                ValueKind.Text => Native.tercel_set_text(agent, Utf8.Of(path), Utf8.Of(value.AsText)),
                _ => Native.tercel_unset(agent, Utf8.Of(path)),
            };
            status.Check();
        }

        /// <summary>Stops sensing a value, an object, a member or a whole set. An empty path unsets all.</summary>
        public void Unset(string path) => Set(path, default);

        /// <summary>Queues an event for its next turn.</summary>
        public void Send<T>(T happening) where T : struct, IEvent
        {
            using Lease agent = Use();
            byte[] json = FieldWriter.Write(happening);
            Native.tercel_agent_send(agent, Utf8.Of(happening.Name), json).Check();
        }

        /// <summary>Queues an event by its name, with a JSON object of its values if it has any.</summary>
        public void Send(string name, string? json = null)
        {
            using Lease agent = Use();
            Native.tercel_agent_send(agent, Utf8.Of(name), Utf8.OrNull(json)).Check();
        }

        /// <summary>One tick of its population, in which only this agent thinks.</summary>
        public void Step()
        {
            using Lease agent = Use();
            Native.tercel_agent_step(agent).Check();
            Population.CountStep();
        }

        /// <summary>Answers that a command which was left pending is done. One that has been withdrawn is passed over.</summary>
        public void Complete(CommandId command)
        {
            using Lease agent = Use();
            Native.tercel_command_answer(agent, command.Encode(), CBool.True).Check();
        }

        /// <summary>Answers that such a command has failed, with a reason for the operator that waits for it.</summary>
        public void Fail(CommandId command, string? reason = null)
        {
            using Lease agent = Use();
            Status status = reason == null
                ? Native.tercel_command_answer(agent, command.Encode(), CBool.False)
                : Native.tercel_command_fail(agent, command.Encode(), Utf8.Of(reason));
            status.Check();
        }

        /// <summary>Asks for so many turns in a step of its population: above 0 and at most 1, which it is at first.</summary>
        public void SetRate(double rate)
        {
            using Lease agent = Use();
            Native.tercel_agent_set_rate(agent, rate).Check();
        }

        /// <summary>Moves it to the team of this name.</summary>
        public void SetTeam(string team)
        {
            using Lease agent = Use();
            Native.tercel_agent_set_team(agent, Utf8.Of(team)).Check();
        }

        /// <summary>Gives one of its file's <c>traits</c> a value of its own.</summary>
        public void SetTrait(string name, Value value)
        {
            using Lease agent = Use();
            Native.tercel_agent_set_trait(agent, Utf8.Of(name), JsonText.Of(name, value)).Check();
        }

        /// <summary>The value of a variable, a meter, a fact or anything else that its file defines, or else nothing.</summary>
        public Value GetValue(string name)
        {
            using Lease agent = Use();
            Native.tercel_agent_value(agent, Utf8.Of(name), out IntPtr json).Check();
            return Value.FromJson(json);
        }

        /// <summary>Why the operator of this name or path is selected, or is not. With no name, why each selected one is.</summary>
        public string Why(string? name = null)
        {
            using Lease agent = Use();
            Native.tercel_agent_why(agent, Utf8.OrNull(name), out IntPtr reasons).Check();
            return Utf8.Copy(reasons);
        }

        /// <summary>Tells its personality's communal brain, if it has one, that it has won a fight or lost one.</summary>
        public void Judge(bool isVictory)
        {
            using Lease agent = Use();
            Native.tercel_agent_judge(agent, isVictory.ToC()).Check();
        }

        /// <summary>Rewards that brain for what the agent has lately been doing or, below 0, punishes it. 1 is a victory's worth.</summary>
        public void Reward(double amount)
        {
            using Lease agent = Use();
            Native.tercel_agent_reward(agent, amount).Check();
        }

        /// <summary>Swaps its knowledge. What it remembers stays. One that has stopped starts afresh, with what it has learned.</summary>
        public void Reload(Knowledge knowledge)
        {
            using Lease agent = Use();
            using Lease lease = Population.Admit(knowledge);
            Native.tercel_agent_reload(agent, lease).Check();
        }

        /// <summary>Its whole state, for <see cref="Population.RestoreAgent"/>. The sensors are the game's to set again.</summary>
        public string Snapshot()
        {
            using Lease agent = Use();
            Native.tercel_agent_snapshot(agent, out IntPtr snapshot).Check();
            return Utf8.Copy(snapshot);
        }

        /// <summary>Takes it out of its population, and frees it. If either has gone already, this does nothing.</summary>
        public void Remove()
        {
            // The library knows a stale handle, so this needs no lease.
            Status status = Native.tercel_agent_free(id);
            if (status != Status.Handle)
            {
                status.Check();
            }
        }

        internal Lease Use() => Population.Handle.Use(id);
    }
}
