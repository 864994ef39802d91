# The modes that libtorch keeps for a thread. Here they belong to a task, which may change its thread.

struct _Mode
    is_without_gradients::Bool
    autocast::Cint # A dtype.
end

const _NO_AUTOCAST = Cint(-1)
const _USUAL_MODE = _Mode(false, _NO_AUTOCAST)

@static if VERSION >= v"1.11"
    const _MODE = Base.ScopedValues.ScopedValue(_USUAL_MODE)
    _in_mode(f, mode::_Mode) = Base.ScopedValues.with(f, _MODE => mode)
    @noinline _mode() = _MODE[]
else
    const _MODE = :torchart_mode
    _in_mode(f, mode::_Mode) = task_local_storage(f, _MODE, mode)
    function _mode()
        current_task().storage === nothing && return _USUAL_MODE
        return get(task_local_storage(), _MODE, _USUAL_MODE)::_Mode
    end
end

_recording(f, records::Bool) = _in_mode(f, _Mode(!records, _mode().autocast))
_is_without_gradients() = _mode().is_without_gradients
_is_mixing_precision() = _mode().autocast != _NO_AUTOCAST

"""
    no_grad(f)

Call `f` and record no gradients. That holds for this task on any thread and, from Julia 1.11 on,
for the tasks that it spawns.
"""
no_grad(f) = _recording(f, false)

"""
    autocast(f, type)

Call `f` in mixed precision on any device, as inside PyTorch's `torch.autocast`. The type is `BFloat16`
or `Float16`, or `Float32` to switch it off again. It holds where `no_grad` would.
"""
function autocast(f, type::Type)
    type in (BFloat16, Float16, Float32) ||
        throw(ArgumentError("autocast takes BFloat16, Float16 or Float32, and not $type"))
    return _in_mode(
        f,
        _Mode(_is_without_gradients(), type === Float32 ? _NO_AUTOCAST : _dtype(type)),
    )
end
