# Reductions and running totals. One value comes back as a tensor, so that gradients flow.

"Julia's `dims` as libtorch's, less those that the tensor does not have."
function _reduced_axes(tensor::Tensor, @nospecialize(dims))
    dims isa Colon && return collect(0:(ndims(tensor) - 1))
    axes = Int[]
    for axis in dims
        axis isa Integer && axis >= 1 ||
            throw(ArgumentError("dimensions count from 1, so there is no dimension $axis"))
        axis <= ndims(tensor) && !(axis - 1 in axes) && push!(axes, axis - 1)
    end
    return axes
end

function _product_over(tensor::Tensor, axes::Vector{Int}, keeps::Bool)
    for axis in sort(axes; rev = true)
        tensor = aten_prod_dim_int(tensor, axis, keeps)
    end
    return tensor
end

function _reduced(@nospecialize(operator), tensor::Tensor, @nospecialize(dims))
    axes = _reduced_axes(tensor, dims)
    # To libtorch, no dimensions would mean all of them.
    return isempty(axes) ? _fresh(tensor) : operator(tensor, axes, !(dims isa Colon))::Tensor
end

"The type in which Julia adds up, as far as this libtorch has it."
function _total_type(@nospecialize(type::Type))
    type <: Integer || return type
    return type <: Unsigned && haskey(_DTYPES, UInt64) ? UInt64 : Int64
end

function _total(@nospecialize(operator), tensor::Tensor, @nospecialize(dims))
    type = _total_type(eltype(tensor))
    # Unsigned and signed integers wrap around alike.
    working = type <: Integer ? Int64 : type <: _Computable ? type : promote_type(type, Float32)
    return _cast(_reduced(operator, _cast(tensor, working), dims), type)
end

function _extreme(@nospecialize(f), @nospecialize(operator), tensor::Tensor, @nospecialize(dims))
    is_usual = eltype(tensor) <: _Computable && eltype(tensor) <: Real && !isempty(tensor)
    return is_usual ?
        _reduced(operator, tensor, dims) :
        _in_julia(array -> f(array; dims), tensor; name = f)
end

_reduce(::typeof(sum), tensor, dims) = _total(aten_sum_dim_IntList, tensor, dims)
function _reduce(::typeof(prod), tensor, dims)
    product = _total(_product_over, tensor, dims)
    eltype(tensor) === Bool && return _cast(product, Bool)
    return eltype(tensor) <: Real ? product : _checked(product, array -> prod(array; dims), tensor)
end
_reduce(::typeof(maximum), tensor, dims) = _extreme(maximum, aten_amax, tensor, dims)
_reduce(::typeof(minimum), tensor, dims) = _extreme(minimum, aten_amin, tensor, dims)

for (reduction, operation) in (:sum => :+, :prod => :*, :maximum => :max, :minimum => :min)
    @eval begin
        function Base.$reduction(tensor::Tensor; dims = :, keywords...)
            isempty(keywords) && return _reduce($reduction, tensor, dims)
            return _in_julia(array -> $reduction(array; dims, keywords...), tensor; name = "init")
        end
        Base.$reduction(f, tensor::Tensor; keywords...) = $reduction(_each(f, tensor); keywords...)
        function Base.reduce(::typeof($operation), tensor::Tensor; dims = :, keywords...)
            is_plain = isempty(keywords) && !(eltype(tensor) <: Integer)
            is_plain && return $reduction(tensor; dims)
            return _in_julia(
                array -> reduce($operation, array; dims, keywords...),
                tensor;
                name = reduce,
            )
        end
    end
end

function Base.reduce(operation, tensor::Tensor; keywords...)
    return _in_julia(array -> reduce(operation, array; keywords...), tensor; name = operation)
end

function Base.mapreduce(f, operation, tensor::Tensor; keywords...)
    _is_tracked(tensor) && return reduce(operation, _each(f, tensor); keywords...)
    return mapreduce(f, operation, _copy_for(mapreduce, tensor); keywords...)
end

function Base.extrema(tensor::Tensor; dims = :)
    dims isa Colon && return minimum(tensor), maximum(tensor)
    _refuse_gradient("extrema with dims", (tensor,))
    return extrema(_copy_for("extrema with dims", tensor); dims)
end

function _mask(@nospecialize(f), tensor::Tensor)
    mask = f === identity ? tensor : _each(f, tensor)
    eltype(mask) === Bool ||
        throw(ArgumentError("this needs a tensor of Bool, and not of $(eltype(mask))"))
    return mask
end

# With no dims they give a Bool or an Int, for use in conditions.
_decided(result::Tensor, @nospecialize(dims)) = dims isa Colon ? result[] : result

Base.count(f, tensor::Tensor; dims = :) = _decided(sum(_mask(f, tensor); dims), dims)
Base.any(f, tensor::Tensor; dims = :) = _decided(sum(_mask(f, tensor); dims) .> 0, dims)
Base.all(f, tensor::Tensor; dims = :) = _decided(sum(.!_mask(f, tensor); dims) .== 0, dims)
for f in (:count, :any, :all)
    @eval Base.$f(tensor::Tensor; dims = :) = $f(identity, tensor; dims)
end

for (f, operator) in (:cumsum => :aten_cumsum, :cumprod => :aten_cumprod)
    @eval function Base.$f(tensor::Tensor; dims = ndims(tensor) == 1 ? 1 : nothing)
        dims isa Integer || throw(ArgumentError("$($f) needs one dimension, as in dims=1"))
        is_usual = eltype(tensor) <: _Computable &&
            eltype(tensor) !== $(f === :cumprod ? Bool : Nothing)
        is_usual || return _in_julia(array -> $f(array; dims), tensor; name = $f)
        totals = _total((working, axes, _) -> $operator(working, axes[1]), tensor, dims)
        return eltype(totals) <: Real ? totals : _checked(totals, array -> $f(array; dims), tensor)
    end
end

function Base.accumulate(operation, tensor::Tensor; keywords...)
    return _in_julia(array -> accumulate(operation, array; keywords...), tensor; name = accumulate)
end

function Base.diff(tensor::Tensor; dims = ndims(tensor) == 1 ? 1 : nothing)
    dims isa Integer && 1 <= dims <= ndims(tensor) ||
        throw(ArgumentError("diff needs one of the tensor's dimensions, as in dims=1"))
    count = size(tensor, dims)
    return selectdim(tensor, dims, 2:count) .- selectdim(tensor, dims, 1:(count - 1))
end
