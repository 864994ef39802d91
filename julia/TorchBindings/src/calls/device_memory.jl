# Collecting by how full a GPU is. memory.jl allows the same garbage on any, which may not fit.

mutable struct _Fullness
    in_use::Int64   # After the latest call.
    least::Int64    # Since the end of the latest greedy call.
    capacity::Int64 # What is in use and what the fullest device can still give.
    limit::Int64
    window::Int64
    measured_at::UInt64
end

const _BOUNDLESS = typemax(Int64) ÷ 4
const _FULLNESS = _Fullness(0, 0, _BOUNDLESS, 0, 0, 0)
# Other programs share the card, and asking it takes longer than a small call.
const _NANOSECONDS_BETWEEN_MEASURING = 100_000_000
# For each greedy function, the least that has been in use at its calls since a full collection.
const _USUALLY_IN_USE = zeros(Int64, length(_ROWS))

_room(fullness::_Fullness) = fullness.capacity - fullness.in_use

@inline function _note_device_memory(bytes::Int64)
    fullness = _FULLNESS
    fullness.in_use, fullness.least = bytes, min(fullness.least, bytes)
    fullness.limit = min(fullness.limit, bytes + fullness.window)
    return nothing
end

function _measure!(fullness::_Fullness)
    bytes, room = Ref{Int64}(0), Ref{Int64}(-1)
    ccall(@_entry_point(torchart_memory_in_use), Cint, (Ref{Int64}, Cint), bytes, 1)
    bytes[] == 0 || ccall(@_entry_point(torchart_device_room), Cint, (Ref{Int64},), room)
    fullness.in_use, fullness.capacity = bytes[], room[] < 0 ? _BOUNDLESS : bytes[] + room[]
    fullness.window = bytes[] == 0 ? 0 : max(_room(fullness) ÷ 4, fullness.capacity ÷ 64)
    fullness.limit, fullness.measured_at = fullness.in_use + fullness.window, time_ns()
    return fullness
end

_collect!(fullness::_Fullness, is_full::Bool) = (GC.gc(is_full); _measure!(fullness))

@noinline function _collect_for_device(fullness::_Fullness)
    _collect!(fullness, false)
    _room(fullness) < fullness.capacity ÷ 8 && _collect!(fullness, true)
    return nothing
end

"Before a greedy call, such as a model's: it allocates much at once, and cannot be repeated."
@inline _make_room(row::Int) = _FULLNESS.in_use == 0 || _make_room(_FULLNESS, row)

@noinline function _make_room(fullness::_Fullness, row::Int)
    time_ns() - fullness.measured_at > _NANOSECONDS_BETWEEN_MEASURING && _measure!(fullness)
    has_grown() = fullness.in_use - _USUALLY_IN_USE[row] > _room(fullness) ÷ 8
    # A backward pass frees its graph on the way, unless dead handles still hold the tensors.
    has_large_graph = fullness.in_use - fullness.least > _room(fullness) ÷ 2
    has_grown() && !has_large_graph && _collect!(fullness, false)
    is_full = has_large_graph || has_grown()
    is_full && _collect!(fullness, true)
    _USUALLY_IN_USE[row] = is_full ? fullness.in_use : min(_USUALLY_IN_USE[row], fullness.in_use)
    # What the call itself adds to a graph has no handles.
    fullness.least = _BOUNDLESS
    return true
end
