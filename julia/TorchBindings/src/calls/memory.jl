# Running Julia's collector when libtorch's memory calls for it. To Julia, a tensor is one pointer.

const _MEGABYTE = 1 << 20
# How much may be allocated between two collections. Little stays in the processor's cache, but
# each collection takes time.
const _LEAST_WINDOW, _MOST_WINDOW = 16 * _MEGABYTE, 192 * _MEGABYTE
# How much may outlive the quick collections before a full one, which takes far longer.
const _MOST_SURVIVING = 224 * _MEGABYTE
# After so many collections that found far less in use, the program is taken to need less.
const _PATIENCE = 32
# No allocator counts a call's handle and its node of the graph, which take about 500 bytes. They
# are collected seldom, as each finalizer brings Julia's next full collection nearer.
const _MOST_CALLS = 1 << 18
# A GPU has the memory, and fills it too fast, for the CPU's windows.
const _GPU_DISCOUNT = 4

mutable struct _Pressure
    in_use::Int64    # After the latest call.
    uncounted::Int64 # Lent since the last collection.
    calls::Int       # Since then too.
    limit::Int64
    window::Int64
    needed::Int64 # The most that full collections have lately found alive.
    lull::Int     # How many collections in a row have found far less than that.
    collected_at::UInt64
end

const _PRESSURE = _Pressure(0, 0, 0, _LEAST_WINDOW, _LEAST_WINDOW, 0, 0, 0)
const _IS_COLLECTING = Threads.Atomic{Bool}(false)

function _bytes_in_use()
    cpu, gpu, address = Ref{Int64}(0), Ref{Int64}(0), @_entry_point(torchart_memory_in_use)
    ccall(address, Cint, (Ref{Int64}, Cint), cpu, 0)
    ccall(address, Cint, (Ref{Int64}, Cint), gpu, 1)
    return cpu[] + gpu[] ÷ _GPU_DISCOUNT
end

# Threads may race here: it is an estimate.
function _note_memory(cpu::Int64, gpu::Int64)
    pressure = _PRESSURE
    pressure.in_use = cpu + gpu ÷ _GPU_DISCOUNT
    pressure.calls += 1
    pressure.limit = min(pressure.limit, pressure.in_use + pressure.window)
    return _note_device_memory(gpu)
end

_is_due(pressure::_Pressure, bytes::Int64) = bytes > pressure.limit || pressure.calls > _MOST_CALLS

# It runs before a call and not after it, so that a loop's latest result meets only one collection.
# What meets two is old, and is freed only by a full one.
@noinline function _relieve_memory()
    pressure = _PRESSURE
    _is_due(pressure, pressure.in_use + pressure.uncounted) && _collect(pressure)
    _FULLNESS.in_use > _FULLNESS.limit && _collect_for_device(_FULLNESS)
    return nothing
end

@noinline function _collect(pressure::_Pressure)
    # Tensors may have been freed by hand since the latest call.
    before = _bytes_in_use() + pressure.uncounted
    _is_due(pressure, before) || return nothing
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
        before > pressure.limit && (pressure.window = clamp(window, _LEAST_WINDOW, _MOST_WINDOW))
        _collect_old_handles(pressure)
        isempty(_LOANS) || Base.invokelatest(_drop_returned_loans)
        _measure!(_FULLNESS)
        pressure.in_use, pressure.uncounted, pressure.calls = _bytes_in_use(), 0, 0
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
