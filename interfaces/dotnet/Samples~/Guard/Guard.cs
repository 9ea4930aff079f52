using UnityEngine;

namespace Tercel.Samples
{
    /// <summary>
    /// Chases an intruder, and flees when hurt. Put it on an object, and give it <c>guard.ron.txt</c> and an intruder.
    /// A game with many guards keeps one population for all of them, and steps that once in a frame.
    /// </summary>
    public sealed class Guard : MonoBehaviour
    {
        public TextAsset Source;
        public Transform Intruder;
        public float Health = 100;
        public float Speed = 3;

        private Population population;
        private Agent agent;

        private enum Way
        {
            Towards,
            Away,
        }

        private void OnEnable()
        {
            using var vocabulary = Vocabulary.Declare("yard").Sensors<Senses>().Command<Run>().Build();
            // The asset's name lacks the .txt, and so ends in .ron.
            using var knowledge = Knowledge.Parse(Source.name, Source.text, vocabulary);
            population = new Population(vocabulary);
            agent = population.Add(name, knowledge, seed: 1);
        }

        private void FixedUpdate()
        {
            Vector3 offset = Intruder.position - transform.position;
            agent.Sense(new Senses { Clock = Time.fixedTimeAsDouble, Health = Health, Range = offset.magnitude });
            population.Step();
            foreach (Command command in agent.Commands)
            {
                if (command.Is(out Run run))
                {
                    transform.position += offset.normalized * ((run.Way == Way.Away ? -Speed : Speed) * Time.fixedDeltaTime);
                }
            }
        }

        // The editor keeps the native library loaded between plays, so free what a play has made.
        private void OnDisable() => population?.Dispose();

        private struct Senses : IFields
        {
            public double Clock;
            public float Health;
            public float Range;

            public void Visit(Fields fields)
            {
                fields.Field("clock", ref Clock);
                fields.Field("health", ref Health);
                fields.Field("range", ref Range);
            }
        }

        private struct Run : ICommand
        {
            public Way Way;

            public string Name => "run";

            public void Visit(Fields fields) => fields.Choice("way", ref Way);
        }
    }
}
