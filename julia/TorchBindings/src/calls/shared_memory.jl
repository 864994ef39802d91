# The arrays whose memory libtorch is using.

"libtorch sets `released` when it is done with the memory at `start`."
struct _SharedMemory
    start::_Pointer
    owner::Any
    released::Base.RefValue{Cint}
end

const _LOANS, _LENDERS = _SharedMemory[], Dict{_Pointer, Any}()
const _LOANS_LOCK = Threads.SpinLock()

_memory_of(@nospecialize(owner)) = owner isa Pair ? owner.first : owner

function _lend(start::_Pointer, owner, released::Base.RefValue{Cint})
    loan = _SharedMemory(start, owner, released)
    lock(_LOANS_LOCK) do
        push!(_LOANS, loan)
        _LENDERS[start] = loan.owner
    end
    _PRESSURE.uncounted += sizeof(_memory_of(owner))::Int
    return nothing
end

function _drop_returned_loans()
    lock(_LOANS_LOCK) do
        filter!(loan -> loan.released[] == 0, _LOANS)
        empty!(_LENDERS)
        foreach(loan -> _LENDERS[loan.start] = loan.owner, _LOANS)
    end
    return nothing
end

"What has lent a tensor its memory, if anything has."
function _lender_of(tensor::Tensor)
    start = _facts(tensor).storage_start
    return _memory_of(lock(() -> get(_LENDERS, start, nothing), _LOANS_LOCK))
end

"A tensor that has come back through DLPack may start anywhere in an array that is lent."
function _note_lender(tensor::Tensor)
    start = _facts(tensor).storage_start
    lock(_LOANS_LOCK) do
        for loan in copy(_LOANS)
            loan.start == start && continue
            array = _memory_of(loan.owner)
            array isa Array && 0 <= Int(start) - Int(pointer(array)) < sizeof(array) || continue
            push!(_LOANS, _SharedMemory(start, loan.owner, loan.released))
            _LENDERS[start] = loan.owner
        end
    end
    return tensor
end
