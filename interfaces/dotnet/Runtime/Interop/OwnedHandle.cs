using System;
using System.Runtime.InteropServices;
using System.Threading;

namespace Tercel.Interop
{
    /// <summary>
    /// Frees a handle when it is disposed of or collected, but never during a call. A handle has 64 bits on every
    /// processor, so it is kept beside the base class's pointer.
    /// </summary>
    internal sealed class OwnedHandle : SafeHandle
    {
        private readonly HandleId id;
        private readonly string owner;
        private readonly Func<HandleId, Status> free;

        public OwnedHandle(HandleId id, string owner, Func<HandleId, Status> free) : base(IntPtr.Zero, true)
        {
            this.id = id;
            this.owner = owner;
            this.free = free;
        }

        public override bool IsInvalid => id.Id == 0;

        /// <summary>Keeps the handle from being freed until the lease is disposed of.</summary>
        public Lease Use() => Use(id);

        /// <summary>A lease on a handle that lives no longer than this one, as an agent does with its population.</summary>
        public Lease Use(HandleId dependent)
        {
            if (IsClosed)
            {
                throw new ObjectDisposedException(owner);
            }
            bool isAdded = false;
            DangerousAddRef(ref isAdded);
            return new Lease(this, dependent);
        }

        protected override bool ReleaseHandle()
        {
            Status status = free(id);
            // The library refuses any call from within a host function, so another thread has to make it.
            return status == Status.Argument ? ThreadPool.QueueUserWorkItem(_ => free(id)) : status == Status.Ok;
        }
    }

    /// <summary>A handle for the length of a call. The default one is the zeroed handle, which means none.</summary>
    internal readonly ref struct Lease
    {
        private readonly OwnedHandle? owner;
        private readonly HandleId id;

        public Lease(OwnedHandle owner, HandleId id)
        {
            this.owner = owner;
            this.id = id;
        }

        public static implicit operator HandleId(Lease lease) => lease.id;

        public void Dispose() => owner?.DangerousRelease();
    }
}
