# Errors, and the handles that stand for what libtorch holds.

"A failure inside libtorch or the wrapper."
struct TorchError <: Exception
    message::String
end

Base.showerror(io::IO, error::TorchError) = print(io, "TorchError: ", error.message)

"Each starts with its pointer and the C function that frees it, as torchart_host_release expects."
abstract type Handle end

# The finalizer is a C function, as an interrupt that arrives in one of Julia's is lost.
@inline _finalized(handle::Handle) = finalizer(@_entry_point(torchart_host_release), handle)

"""
    Tensor

An array that libtorch holds, on the CPU or on a GPU. Julia's syntax means for it what it means for
an `Array`, or throws.
"""
mutable struct Tensor <: Handle
    pointer::_Pointer
    free::_Pointer
    scatter::Any # A _Scatter if strides cannot say where its elements are, or else nothing.
    is_row::Bool # The transpose of a vector, whose product with a vector is a number.
    @noinline Tensor(pointer::_Pointer) = _finalized(new(
        pointer,
        @_entry_point(at_free),
        nothing,
        false,
    ))
end

const _HANDLES = (
    ("scalar", :Scalar, :ats_free),
    ("optimizer", :Optimizer, :ato_free),
    ("module", :ScriptModule, :atm_free),
    ("ivalue", :IValue, :ati_free),
    ("generator", :Generator, :torchart_generator_free),
    ("op_graph", :OperatorGraph, :torchart_graph_free),
    ("aot_model", :CompiledModel, :torchart_aot_model_free),
)

for (_, type, free) in _HANDLES
    @eval mutable struct $type <: Handle
        pointer::_Pointer
        free::_Pointer
        @noinline $type(pointer::_Pointer) = _finalized(new(pointer, @_entry_point($free)))
    end
end

Base.unsafe_convert(::Type{_Pointer}, handle::Handle) = getfield(handle, :pointer)
Base.unsafe_convert(::Type{_Pointer}, tensor::Tensor) = _kept(tensor).pointer

"Let each of two handles stand for what the other did."
function _exchange!(a::Tensor, b::Tensor)
    a.pointer, a.scatter, b.pointer, b.scatter = b.pointer, b.scatter, a.pointer, a.scatter
    return nothing
end

# A freed handle is null, so a second free is safe and a later use is an error.
function _free(handle::Handle)
    ccall(@_entry_point(torchart_host_release), Cint, (Any,), handle)
    handle isa Tensor && (handle.scatter = nothing)
    return nothing
end

@noinline function _throw_freed(@nospecialize(handle::Handle))
    message = "this $(nameof(typeof(handle))) has been freed, or it is a constant of a package, " *
        "which precompiling cannot keep. In a package, make it in `__init__` or in a function."
    throw(TorchError(message))
end
