using System;

// As much of Unity as the sample uses, in one dimension.
namespace UnityEngine
{
    public class MonoBehaviour
    {
        public string name = "object";
        public Transform transform = new();
    }

    public sealed class Transform
    {
        public Vector3 position;
    }

    public sealed class TextAsset
    {
        public string name, text;
    }

    public static class Time
    {
        public static double fixedTimeAsDouble;
        public static float fixedDeltaTime = 0.02f;
    }

    public struct Vector3
    {
        public float x;

        public float magnitude => Math.Abs(x);

        public Vector3 normalized => new() { x = Math.Sign(x) };

        public static Vector3 operator +(Vector3 left, Vector3 right) => new() { x = left.x + right.x };

        public static Vector3 operator -(Vector3 left, Vector3 right) => new() { x = left.x - right.x };

        public static Vector3 operator *(Vector3 vector, float factor) => new() { x = vector.x * factor };
    }
}
