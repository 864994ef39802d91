# Showing a tensor.

function _type_name(@nospecialize(type::Type))
    return type <: Complex ? "ComplexF$(4 * sizeof(type))" : String(nameof(type))
end

function Base.show(@nospecialize(io::IO), tensor::Tensor)
    _is_usable(tensor) || return print(io, "Tensor(undefined)")
    name, sizes = _type_name(eltype(tensor)), _sizes(tensor)
    return print(io, "Tensor($name, ($(join(sizes, ", "))$(length(sizes) == 1 ? "," : "")))")
end

# In a string, a tensor with no dimensions reads as its number.
function Base.print(@nospecialize(io::IO), tensor::Tensor)
    is_number = _is_usable(tensor) && ndims(tensor) == 0 && _has_values(tensor)
    return is_number ? print(io, tensor[]) : show(io, tensor)
end

"Elements that are read only if they are shown. One type serves all dtypes, and is compiled once."
struct _Shown{N} <: AbstractArray{Any, N}
    tensor::Tensor
    size::NTuple{N, Int}
end

Base.size(shown::_Shown) = shown.size
Base.getindex(shown::_Shown{N}, indexes::Vararg{Int, N}) where {N} = shown.tensor[indexes...]
Base.isassigned(::_Shown, ::Int...) = true

_print_values(io::IOContext{IOBuffer}, shown::_Shown) = Base.print_array(io, shown)

function Base.show(@nospecialize(io::IO), ::MIME"text/plain", tensor::Tensor)
    show(io, tensor)
    _is_usable(tensor) || return nothing
    device(tensor) == "cpu" || print(io, " on " * device(tensor))
    at_requires_grad(tensor) == 0 || print(io, " that requires gradients")
    values = _dequantized(aten_detach(tensor))
    is_dense = _facts(values).storage != C_NULL
    (is_dense && _has_values(values) && !isempty(values) && eltype(values) <: Number) ||
        return nothing
    values = aten_resolve_neg(aten_resolve_conj(aten_to_dtype_layout(values; device = "cpu")))
    text = IOBuffer()
    context = IOContext(text, :typeinfo => eltype(values))
    context = IOContext(context, :compact => get(io, :compact, ndims(values) > 1)::Bool)
    context = IOContext(context, :limit => get(io, :limit, false)::Bool)
    context = IOContext(context, :displaysize => displaysize(io)::Tuple{Int, Int})
    _print_values(context, _Shown(values, size(values)))
    return print(io, ":\n" * String(take!(text)))
end
