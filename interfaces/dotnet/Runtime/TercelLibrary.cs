using Tercel.Interop;

namespace Tercel
{
    /// <summary>What belongs to the native library as a whole.</summary>
    public static class TercelLibrary
    {
        /// <summary>How many vocabularies, loaders, knowledge bases, populations and agents have yet to be freed.</summary>
        public static int LiveHandles => (int)Native.tercel_live_handles();

        /// <summary>
        /// Sets how many threads all populations think on, in place of one for each core. Call it at most once in a
        /// process, before the first step.
        /// </summary>
        public static void SetThreads(int threads) => Native.tercel_set_threads((uint)threads).Check();
    }
}
