# Running Julia's collector when libtorch's memory calls for it. To Julia, a tensor is one pointer.

const _MEGABYTE = 1 << 20
# How much may be allocated between two collections. Little stays in the processor's cache, but
# each collection takes time.
const _LEAST_WINDOW, _MOST_WINDOW = 16 * _MEGABYTE, 192 * _MEGABYTE
# How much may outlive the quick collections before a full one, which takes far longer.
const _MOST_SURVIVING = 224 * _MEGABYTE
# After so many collections that found far less in use, the program is taken to need less.
const _PATIENCE = 32
# For the handle and the nodes of the graph, which no allocator counts.
const _BYTES_PER_CALL = 512
# A GPU has the memory, and fills it too fast, for the CPU's windows.
const _GPU_DISCOUNT = 4

mutable struct _Pressure
    in_use::Int64    # After the latest call.
    uncounted::Int64 # Since the last collection.
    limit::Int64
    window::Int64
    needed::Int64 # The most that full collections have lately found alive.
    lull::Int     # How many collections in a row have found far less than that.
    collected_at::UInt64
end

const _PRESSURE = _Pressure(0, 0, _LEAST_WINDOW, _LEAST_WINDOW, 0, 0, 0)
const _IS_COLLECTING = Threads.Atomic{Bool}(false)

function _bytes_in_use()
    cpu, gpu, address = Ref{Int64}(0), Ref{Int64}(0), @_entry_point(torchart_memory_in_use)
    ccall(address, Cint, (Ref{Int64}, Cint), cpu, 0)
    ccall(address, Cint, (Ref{Int64}, Cint), gpu, 1)
    return cpu[] + gpu[] ÷ _GPU_DISCOUNT
end

# Threads may race here: it is an estimate.
@inline function _note_memory(cpu::Int64, gpu::Int64)
    pressure = _PRESSURE
    pressure.in_use = cpu + gpu ÷ _GPU_DISCOUNT
    pressure.uncounted += _BYTES_PER_CALL
    pressure.limit = min(pressure.limit, pressure.in_use + pressure.window)
    return _note_device_memory(gpu)
end

# It runs before a call and not after it, so that a loop's latest result meets only one collection.
# What meets two is old, and is freed only by a full one.
@inline function _relieve_memory()
    pressure = _PRESSURE
    pressure.in_use + pressure.uncounted > pressure.limit && _collect(pressure)
    _FULLNESS.in_use > _FULLNESS.limit && _collect_for_device(_FULLNESS)
    return nothing
end

@noinline function _collect(pressure::_Pressure)
    # Tensors may have been freed by hand since the latest call.
    before = _bytes_in_use() + pressure.uncounted
    before > pressure.limit || return nothing
    Threads.atomic_xchg!(_IS_COLLECTING, true) && return nothing
    try
        start, spent = time_ns(), Base.gc_time_ns()
        GC.gc(false)
        # It should take a twentieth of the time at most. Finalizers do not count, as they have
        # the same work however often it runs.
        is_slow = 20 * (Base.gc_time_ns() - spent) > start - pressure.collected_at
        # It is in vain while a graph grows.
        is_in_vain = before - _bytes_in_use() < pressure.window ÷ 2
        window = pressure.window * (is_in_vain ? 32 : is_slow ? 18 : 15) ÷ 16
        pressure.window = clamp(window, _LEAST_WINDOW, _MOST_WINDOW)
        _collect_old_handles(pressure)
        _drop_returned_loans()
        _measure!(_FULLNESS)
        pressure.in_use, pressure.uncounted = _bytes_in_use(), 0
        pressure.limit, pressure.collected_at = pressure.in_use + pressure.window, time_ns()
    finally
        _IS_COLLECTING[] = false
    end
    return nothing
end

# A training step builds a graph and frees it. Only the first has to learn that the graph is alive.
function _collect_old_handles(pressure::_Pressure)
    in_use = _bytes_in_use()
    pressure.lull = in_use + pressure.window < pressure.needed ? pressure.lull + 1 : 0
    if pressure.lull > _PATIENCE
        pressure.needed, pressure.lull = in_use, 0
    elseif in_use - pressure.needed > max(_MOST_SURVIVING, pressure.needed ÷ 4)
        GC.gc(true)
        pressure.needed = max(pressure.needed, _bytes_in_use())
    end
    return nothing
end

function _free_all_garbage()
    GC.gc(true)
    # The arrays that libtorch has just given back are garbage only now.
    _drop_returned_loans()
    GC.gc(true)
    ccall(@_entry_point(at_empty_cache), Cint, ())
    _measure!(_FULLNESS)
    return nothing
end

# The arrays whose memory libtorch is using, each with the flag that it sets when it is done.
const _LOANS = Pair{Base.RefValue{Cint}, Any}[]
const _LOANS_LOCK = Threads.SpinLock()

_memory_of(@nospecialize(owner)) = owner isa Pair ? owner.first : owner

function _lend(@nospecialize(owner), released::Base.RefValue{Cint})
    loan = Pair{Base.RefValue{Cint}, Any}(released, owner)
    lock(() -> push!(_LOANS, loan), _LOANS_LOCK)
    _PRESSURE.uncounted += sizeof(_memory_of(owner))::Int
    return nothing
end

_drop_returned_loans() = lock(() -> filter!(loan -> first(loan)[] == 0, _LOANS), _LOANS_LOCK)

"The array that has lent the memory at an address, if one has."
function _lender_of(address::Ptr)
    for (_, kept) in lock(() -> copy(_LOANS), _LOANS_LOCK)
        owner = _memory_of(kept)
        owner isa Array && 0 <= Int(address) - Int(pointer(owner)) < sizeof(owner) && return owner
    end
    return nothing
end
