# The one path that every call of the wrapper takes.

# The thread's own message, as another thread may have replaced myerr already.
function _take_failure()
    text = Ref{Cstring}()
    ccall(@_entry_point(torchart_thread_error), Cint, (Ref{Cstring},), text)
    message = unsafe_string(text[])
    ccall(@_entry_point(flush_error), Cint, ())
    return TorchError(message)
end

const _WARNED, _WARNED_LOCK = Set{String}(), ReentrantLock()
# Warnings that quote their input would fill the set for ever.
const _MOST_WARNINGS = 10_000

function _warn_once(warning::AbstractString)
    is_new = lock(_WARNED_LOCK) do
        length(_WARNED) < _MOST_WARNINGS || empty!(_WARNED)
        warning in _WARNED ? false : (push!(_WARNED, warning); true)
    end
    is_new && @warn warning
    return nothing
end

function _log_warnings()
    text = Ref{_Pointer}()
    ccall(@_entry_point(torchart_host_warnings), Cint, (Ref{_Pointer},), text)
    return foreach(_warn_once, split(_take_string(text[]), '\f'; keepempty = false))
end

"What torchart_host_leave writes."
mutable struct _Aftermath
    has_warnings::Int64
    cpu_bytes::Int64
    gpu_bytes::Int64
end

# Other threads may collect between the two jl_gc_safe calls, so nothing there may touch Julia's
# memory. Nor is there a safepoint, at which an interrupt could come before the mode is restored.
@generated function _attempt(address::_Pointer, arguments::Tuple)
    names = Symbol[Symbol(:argument, i) for i in 1:fieldcount(arguments)]
    return quote
        $(Expr(:meta, :inline))
        ($(names...),) = arguments
        enter, leave = @_entry_point(torchart_host_enter), @_entry_point(torchart_host_leave)
        mix, mode, after = @_entry_point(torchart_host_autocast), _mode(), _Aftermath(0, 0, 0)
        GC.@preserve after begin
            place = pointer_from_objref(after)
            state = ccall(:jl_gc_safe_enter, Int8, ())
            ccall(enter, Cint, (Cint,), mode.is_without_gradients)
            status = mode.autocast == _NO_AUTOCAST ?
                Cint(0) :
                ccall(mix, Cint, (Cint,), mode.autocast)
            if status == 0
                status = ccall(address, Cint, ($(arguments.parameters...),), $(names...))
            end
            ccall(leave, Cint, (_Pointer,), place)
            ccall(:jl_gc_safe_leave, Cvoid, (Int8,), state)
        end
        return _conclude(status, after.has_warnings, after.cpu_bytes, after.gpu_bytes)
    end
end

@noinline function _conclude(status::Cint, has_warnings::Int64, cpu::Int64, gpu::Int64)
    _note_memory(cpu, gpu)
    # Before the logger, which may move this task to another thread.
    failure = status == 0 ? nothing : _take_failure()
    has_warnings == 0 || Base.invokelatest(_log_warnings)
    return failure
end

const _OUT_OF_MEMORY = r"out of memory|not enough memory|can't allocate|bad.alloc|_ALLOC_FAILED"i

@noinline function _recover(failure::TorchError, is_repeatable::Bool)
    occursin(_OUT_OF_MEMORY, failure.message) || throw(failure)
    Base.invokelatest(_free_all_garbage)
    is_repeatable && return nothing
    advice = "Unused tensors are now freed. The call was not repeated, as it changes its arguments."
    throw(TorchError("$(failure.message)\n$advice"))
end

@noinline function _perform(address::_Pointer, is_repeatable::Bool, arguments::Tuple)
    for is_last in (false, true)
        failure = _attempt(address, arguments)
        failure === nothing && break
        is_last ? throw(failure) : _recover(failure, is_repeatable)
    end
    return nothing
end
