# Running Julia's collector when libtorch's memory calls for it. To Julia, a tensor is one pointer.

const _MEGABYTE = 1 << 20
# How much may be allocated between two collections. Little stays in the processor's cache, but
# each collection takes time.
const _LEAST_WINDOW, _MOST_WINDOW = 16_MEGABYTE, 192_MEGABYTE
# How much may outlive the quick collections before a full one, which takes far longer.
const _MOST_SURVIVING = 224_MEGABYTE
# For the handle and the nodes of the graph, which no allocator counts.
const _BYTES_PER_CALL = 512
# A GPU has the memory, and fills it too fast, for the CPU's windows.
const _GPU_DISCOUNT = 4

mutable struct _Pressure
    uncounted::Int64  # Since the last collection.
    limit::Int64
    window::Int64
    baseline::Int64   # The least that has been in use since the last full collection.
    collected_at::UInt64
end

const _PRESSURE = _Pressure(0, _LEAST_WINDOW, _LEAST_WINDOW, 0, 0)
const _IS_COLLECTING = Threads.Atomic{Bool}(false)

function _bytes_in_use()
    cpu, gpu = Ref{Int64}(0), Ref{Int64}(0)
    ccall((:torchart_memory_in_use, _library), Cint, (Ref{Int64}, Cint), cpu, 0)
    ccall((:torchart_memory_in_use, _library), Cint, (Ref{Int64}, Cint), gpu, 1)
    return cpu[] + gpu[] ÷ _GPU_DISCOUNT
end

# It runs before a call and not after it, so that a loop's latest result meets only one collection.
# What meets two is old, and is freed only by a full one. Threads may race here: it is an estimate.
function _relieve_memory()
    pressure, in_use = _PRESSURE, _bytes_in_use()
    pressure.uncounted += _BYTES_PER_CALL
    pressure.baseline = min(pressure.baseline, in_use)
    pressure.limit = min(pressure.limit, in_use + pressure.window)
    in_use + pressure.uncounted > pressure.limit && _collect(pressure)
    return nothing
end

@noinline function _collect(pressure::_Pressure)
    Threads.atomic_xchg!(_IS_COLLECTING, true) && return nothing
    try
        start, before = time_ns(), _bytes_in_use() + pressure.uncounted
        GC.gc(false)
        # Collecting should take a twentieth of the time at most, and is in vain while a graph grows.
        is_wasteful = 20 * (time_ns() - start) > start - pressure.collected_at || before - _bytes_in_use() < pressure.window ÷ 2
        pressure.window = clamp(is_wasteful ? 2pressure.window : pressure.window * 15 ÷ 16, _LEAST_WINDOW, _MOST_WINDOW)
        if _bytes_in_use() - pressure.baseline > max(_MOST_SURVIVING, pressure.baseline ÷ 4)
            GC.gc(true)
            pressure.baseline = _bytes_in_use()
        end
        _drop_returned_loans()
        pressure.uncounted, pressure.limit = 0, _bytes_in_use() + pressure.window
        pressure.collected_at = time_ns()
    finally
        _IS_COLLECTING[] = false
    end
    return nothing
end

# The arrays whose memory libtorch is using, each with the flag that it sets when it is done.
const _LOANS = Pair{Base.RefValue{Cint},Any}[]
const _LOANS_LOCK = Threads.SpinLock()

function _lend(owner, released::Base.RefValue{Cint})
    lock(() -> push!(_LOANS, released => owner), _LOANS_LOCK)
    _PRESSURE.uncounted += sizeof(owner)
    return nothing
end

_drop_returned_loans() = lock(() -> filter!(loan -> first(loan)[] == 0, _LOANS), _LOANS_LOCK)

# If another allocator is in use, this fails, and only the calls are counted.
__init__() = ccall((:torchart_track_memory, _library), Cint, ())
