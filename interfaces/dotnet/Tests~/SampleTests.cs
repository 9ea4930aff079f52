using System;
using System.Reflection;
using Tercel.Samples;
using UnityEngine;

namespace Tercel.Tests
{
    internal static class SampleTests
    {
        public static void UnitysGuardChasesAndThenFlees()
        {
            var guard = new Guard
            {
                Source = new TextAsset { name = "guard.ron", text = Program.Read("interfaces/dotnet/Samples~/Guard/guard.ron.txt") },
                Intruder = new Transform { position = new Vector3 { x = 6 } },
            };
            void Send(string message, int times = 1)
            {
                MethodInfo method = typeof(Guard).GetMethod(message, BindingFlags.NonPublic | BindingFlags.Instance);
                for (int time = 0; time < times; time++, Time.fixedTimeAsDouble += Time.fixedDeltaTime)
                {
                    method.Invoke(guard, null);
                }
            }

            Send("OnEnable");
            Send("FixedUpdate", 500);
            Assert.Equal(5, Math.Round(guard.transform.position.x));
            guard.Health = 10;
            Send("FixedUpdate", 500);
            Assert.Equal(-14, Math.Round(guard.transform.position.x));
            Send("OnDisable");
        }
    }
}
