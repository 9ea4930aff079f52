namespace Tercel
{
    /// <summary>
    /// A type whose fields knowledge can see. Its one method declares them in a vocabulary, writes them as sensors and
    /// reads them from a command, so no reflection is needed.
    /// </summary>
    public interface IFields
    {
        /// <summary>Hands each field to <paramref name="fields"/>. It must name the same ones every time.</summary>
        void Visit(Fields fields);
    }

    /// <summary>A struct that a command is read into.</summary>
    public interface ICommand : IFields
    {
        /// <summary>What knowledge calls it. It must not depend on the fields.</summary>
        string Name { get; }
    }

    /// <summary>A struct that is sent as an event.</summary>
    public interface IEvent : IFields
    {
        /// <summary>What knowledge calls it. It must not depend on the fields.</summary>
        string Name { get; }
    }
}
