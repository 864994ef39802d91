# Arithmetic and broadcasting by Julia's rules, each step of which is one operator of libtorch.

_operand(tensor::Tensor, ::Tensor) = tensor
_operand(number::Number, ::Tensor) = aten_scalar_tensor(number; dtype=_widest(number))
_operand(array::AbstractArray, like::Tensor) = aten_to_dtype_layout(Tensor(array); device=device(like))
_operand(lazy::Broadcast.Broadcasted, like::Tensor) = _operand(Broadcast.materialize(lazy), like)
_operand(box::Ref, like::Tensor) = _operand(box[], like)

_widest(number::Number) = number isa Bool ? Bool : number isa Integer ? Int64 : number isa Real ? Float64 : ComplexF64

# Julia lines shapes up by their first dimensions, and libtorch by their last.
function _padded(tensor::Tensor, rank::Int)
    while 0 < ndims(tensor) < rank
        tensor = aten_unsqueeze(tensor, -1)
    end
    return tensor
end

function _aligned(operands::Tuple)
    like = operands[findfirst(operand -> operand isa Tensor, operands)]::Tensor
    tensors = map(operand -> _operand(operand, like), operands)
    rank = maximum(ndims, tensors)
    return map(tensor -> _padded(tensor, rank), tensors)
end

struct _Style <: Broadcast.BroadcastStyle end
Broadcast.broadcastable(tensor::Tensor) = tensor
Broadcast.BroadcastStyle(::Type{Tensor}) = _Style()
Broadcast.BroadcastStyle(style::_Style, ::Broadcast.AbstractArrayStyle) = style

function Broadcast.broadcasted(::_Style, f, operands...)
    throw(ArgumentError("$f cannot be broadcast over a tensor. Write it with dotted operators or aten_* functions, or use asarray."))
end

for f in (:abs, :acos, :acosh, :asin, :asinh, :atan, :atanh, :ceil, :cos, :cosh, :exp, :exp2, :expm1, :floor, :isfinite,
          :isinf, :isnan, :log, :log10, :log1p, :log2, :round, :sign, :sin, :sinh, :sqrt, :tan, :tanh, :trunc, :angle, :conj,
          :real, :imag, :- => :neg, :inv => :reciprocal, :! => :logical_not, :+ => :clone, :identity => :clone)
    name, operator = f isa Pair ? f : (f, f)
    @eval Broadcast.broadcasted(::_Style, ::typeof($name), tensor) = $(Symbol(:aten_, operator))(tensor)
end

for (name, operator) in (:+ => :add_Tensor, :- => :sub_Tensor, :* => :mul_Tensor, :/ => :div_Tensor, :^ => :pow_Tensor_Tensor,
                         :max => :maximum, :min => :minimum, :mod => :remainder_Tensor, :rem => :fmod_Tensor, :atan => :atan2,
                         :(==) => :eq_Tensor, :!= => :ne_Tensor, :< => :lt_Tensor, :<= => :le_Tensor, :> => :gt_Tensor,
                         :>= => :ge_Tensor, :& => :bitwise_and_Tensor, :| => :bitwise_or_Tensor, :xor => :bitwise_xor_Tensor)
    @eval Broadcast.broadcasted(::_Style, ::typeof($name), a, b) = $(Symbol(:aten_, operator))(_aligned((a, b))...)
end

for name in (:+, :*, :max, :min)
    @eval Broadcast.broadcasted(::_Style, f::typeof($name), a, b, c, others...) = broadcast(f, broadcast(f, a, b), c, others...)
end

Broadcast.broadcasted(::_Style, ::typeof(^), base::Tensor, exponent::Number) = aten_pow_Tensor_Scalar(base, exponent)
Broadcast.broadcasted(::_Style, ::typeof(Base.literal_pow), ::Ref, base, ::Ref{Val{N}}) where {N} = aten_pow_Tensor_Scalar(base, N)
Broadcast.broadcasted(::_Style, ::typeof(abs2), tensor) = aten_square(aten_is_complex(tensor) ? aten_abs(tensor) : tensor)
Broadcast.broadcasted(::_Style, ::typeof(clamp), x, low, high) = aten_clamp_Tensor(_aligned((x, low, high))...)
Broadcast.broadcasted(::_Style, ::typeof(ifelse), condition, a, b) = aten_where_self(_aligned((condition, a, b))...)
Broadcast.broadcasted(::_Style, ::Type{T}, tensor) where {T<:Number} = aten_to_dtype(tensor, T, false, true)

function _assign(tensor::Tensor, values)
    at_copy_(tensor, _padded(_operand(values, tensor), ndims(tensor)))
    return tensor
end

function _assign(place::_Place, values)
    filled = _assign(aten_empty_like(_select(_resolve(place.tensor, place.indexes)...)), values)
    return place.tensor[place.indexes...] = filled
end

Broadcast.materialize!(target::Union{Tensor,_Place}, values) = _assign(target, values)
Broadcast.materialize!(target::Union{Tensor,_Place}, values::Broadcast.Broadcasted) = _assign(target, values)
Broadcast.materialize!(target::AbstractArray, values::Tensor) = target .= Array(values)

const _Operand = Union{Number,AbstractArray}
_size(operand) = operand isa Number ? () : size(operand)

for f in (:+, :-), (left, right) in ((Tensor, Tensor), (Tensor, _Operand), (_Operand, Tensor))
    @eval function Base.$f(a::$left, b::$right)
        _size(a) == _size(b) || isempty(_size(a)) || isempty(_size(b)) ||
            throw(DimensionMismatch("the sizes $(size(a)) and $(size(b)) differ; to broadcast, write .$($f)"))
        return broadcast($f, a, b)
    end
end

function Base.:*(a::Tensor, b::Tensor)
    (ndims(a) == 0 || ndims(b) == 0) && return a .* b
    # A vector is a column.
    return aten_matmul(ndims(a) == 1 && ndims(b) == 2 ? aten_unsqueeze(a, 1) : a, b)
end

Base.:*(a::Tensor, b::_Operand) = b isa Number ? a .* b : a * _operand(b, a)
Base.:*(a::_Operand, b::Tensor) = a isa Number ? a .* b : _operand(a, b) * b
Base.:/(tensor::Tensor, divisor::Number) = tensor ./ divisor
Base.:-(tensor::Tensor) = aten_neg(tensor)
Base.:+(tensor::Tensor) = tensor

Base.transpose(tensor::Tensor) = ndims(tensor) == 1 ? aten_unsqueeze(tensor, 0) : aten_t(tensor)
Base.adjoint(tensor::Tensor) = aten_conj(transpose(tensor))

# A tensor and not a number, so that gradients flow through.
for (f, operator) in (:sum => :aten_sum_dim_IntList, :maximum => :aten_amax, :minimum => :aten_amin)
    @eval Base.$f(tensor::Tensor; dims=:) =
        dims isa Colon ? $operator(tensor, 0:ndims(tensor)-1) : $operator(tensor, [axis - 1 for axis in dims], true)
end
