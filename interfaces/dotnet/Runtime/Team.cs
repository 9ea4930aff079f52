using System;
using Tercel.Interop;

namespace Tercel
{
    /// <summary>The variables that the members of a team share.</summary>
    public sealed class Team
    {
        private readonly Population population;

        internal Team(Population population, string name)
        {
            this.population = population;
            Name = name;
        }

        /// <summary>What <see cref="Agent.SetTeam"/> calls it.</summary>
        public string Name { get; }

        /// <summary>A variable. It is nothing until the game or a member has set it.</summary>
        public Value this[string variable]
        {
            get
            {
                using Lease lease = population.Handle.Use();
                Native.tercel_team_value(lease, Utf8.Of(Name), Utf8.Of(variable), out IntPtr json).Check();
                return Value.FromJson(json);
            }
            set
            {
                using Lease lease = population.Handle.Use();
                Native.tercel_team_set(lease, Utf8.Of(Name), Utf8.Of(variable), JsonText.Of(variable, value)).Check();
            }
        }

        /// <summary>All the variables that have been set, as a JSON object.</summary>
        public string ToJson()
        {
            using Lease lease = population.Handle.Use();
            Native.tercel_team_variables(lease, Utf8.Of(Name), out IntPtr json).Check();
            return Utf8.Copy(json);
        }
    }
}
