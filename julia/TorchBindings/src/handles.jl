# Errors, and the handles that stand for what libtorch holds.

"A failure inside libtorch or the wrapper."
struct TorchError <: Exception
    message::String
end

Base.showerror(io::IO, error::TorchError) = print(io, "TorchError: ", error.message)

const _Pointer = Ptr{Cvoid}

# The thread's own message, as another thread may have replaced myerr already.
@noinline function _throw_failure()
    pointer = Ref{Cstring}()
    ccall((:torchart_thread_error, _library), Cint, (Ref{Cstring},), pointer)
    message = unsafe_string(pointer[])
    ccall((:flush_error, _library), Cint, ())
    throw(TorchError(message))
end

abstract type Handle end

for (type, free) in (:Tensor => :at_free, :Scalar => :ats_free, :Optimizer => :ato_free,
                     :ScriptModule => :atm_free, :IValue => :ati_free, :Generator => :torchart_generator_free,
                     :CompiledModel => :torchart_aot_model_free)
    @eval begin
        mutable struct $type <: Handle
            pointer::_Pointer
            $type(pointer::_Pointer) = finalizer(_free, new(pointer))
        end

        # A freed handle is null, so a second free or a later use is safe.
        function _free(handle::$type)
            pointer, handle.pointer = handle.pointer, C_NULL
            ccall(($(QuoteNode(free)), _library), Cint, (_Pointer,), pointer)
            return nothing
        end
    end
end

Base.unsafe_convert(::Type{_Pointer}, handle::Handle) = handle.pointer

const _ELEMENT_TYPES = Dict(0 => UInt8, 1 => Int8, 2 => Int16, 3 => Int32, 4 => Int64, 5 => Float16,
                            6 => Float32, 7 => Float64, 9 => ComplexF32, 10 => ComplexF64, 11 => Bool)
const _DTYPES = Dict(type => number for (number, type) in _ELEMENT_TYPES)

_dtype(number::Integer) = number
_dtype(type::Type) = get(() -> throw(ArgumentError("libtorch has no dtype for $type")), _DTYPES, type)

# Not through the generated functions: these run among the arguments of a call that has begun.
for (type, symbol, c_types, values) in (
    (Bool, :torchart_scalar_bool, (:Cint,), (:value,)),
    (Integer, :ats_int, (:Int64,), (:value,)),
    (Real, :ats_float, (:Float64,), (:value,)),
    (Complex, :torchart_scalar_complex, (:Float64, :Float64), (:(real(value)), :(imag(value)))),
)
    @eval function Scalar(value::$type)
        result = Ref{_Pointer}()
        _check(false, ccall(($(QuoteNode(symbol)), _library), Cint, (Ref{_Pointer}, $(c_types...)), result, $(values...)))
        return Scalar(result[])
    end
end

function _number(scalar::Scalar)
    type = _ELEMENT_TYPES[torchart_scalar_type(scalar)]
    type <: Integer && return type(torchart_scalar_to_int(scalar))
    return type(complex(torchart_scalar_real(scalar), torchart_scalar_imaginary(scalar)))
end
