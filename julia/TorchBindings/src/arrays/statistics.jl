# Statistics on tensors. Where Julia has extensions, ext/StatisticsExt.jl includes this file.

_sample_size(tensor::Tensor, dims) = prod(
    Int[size(tensor, axis + 1) for axis in _reduced_axes(tensor, dims)]
)

function Statistics.mean(tensor::Tensor; dims = :)
    isempty(tensor) && return _in_julia(array -> Statistics.mean(array; dims), tensor)
    # Small integers add up exactly, with no copy in Float64.
    eltype(tensor) <: Integer &&
        sizeof(eltype(tensor)) < 8 &&
        return sum(tensor; dims) / _sample_size(tensor, dims)
    values = float(tensor)
    # The sum of half-precision numbers may be too large where their mean is not.
    wide = _cast(values, promote_type(eltype(values), Float32))
    return _cast(sum(wide; dims) / _sample_size(tensor, dims), eltype(values))
end

Statistics.mean(f, tensor::Tensor; dims = :) = Statistics.mean(_each(f, tensor); dims)

function Statistics.varm(tensor::Tensor, mean; corrected::Bool = true, dims = :)
    isempty(tensor) &&
        return _in_julia(
            (array, mean) -> Statistics.varm(array, mean; corrected, dims),
            tensor,
            mean,
        )
    return sum(abs2.(tensor .- mean); dims) / (_sample_size(tensor, dims) - corrected)
end

function Statistics.var(tensor::Tensor; corrected::Bool = true, mean = nothing, dims = :)
    isempty(tensor) && return _in_julia(array -> Statistics.var(array; corrected, dims), tensor)
    center = mean === nothing ? Statistics.mean(tensor; dims) : mean
    return Statistics.varm(tensor, center; corrected, dims)
end

Statistics.std(tensor::Tensor; keywords...) = sqrt.(Statistics.var(tensor; keywords...))
Statistics.stdm(tensor::Tensor, mean; keywords...) = sqrt.(Statistics.varm(
    tensor,
    mean;
    keywords...,
))

function Statistics.median(tensor::Tensor; dims = :)
    is_usual = !isempty(tensor) &&
        (dims isa Colon || dims isa Integer && 1 <= dims <= ndims(tensor))
    is_usual || return _in_julia(array -> Statistics.median(array; dims), tensor)
    values, axis = dims isa Colon ? (tensor[:], 1) : (tensor, dims)
    sorted, count = float(ndims(values) == 1 ? sort(values) : sort(values; dims = axis)),
        size(values, axis)
    low, high, last = (selectdim(sorted, axis, i:i) for i in (cld(count, 2), count ÷ 2 + 1, count))
    # A NaN is sorted last.
    middle = ifelse.(isnan.(last), last, isodd(count) ? low : low ./ 2 .+ high ./ 2)
    return dims isa Colon ? reshape(middle, ()) : middle
end

function Statistics.quantile(tensor::Tensor, p; keywords...)
    return _in_julia(
        array -> Statistics.quantile(array, p; keywords...),
        tensor;
        name = Statistics.quantile,
    )
end

function _centered(@nospecialize(observed), dims::Int)
    ndims(observed) in (1, 2) && dims in 1:2 && !isempty(observed) ||
        throw(ArgumentError("this takes a vector or a matrix with some observations"))
    is_by_rows = dims == 1 || ndims(observed) == 1
    centered = observed .- Statistics.mean(observed; dims = is_by_rows ? 1 : 2)
    return is_by_rows ? centered : transpose(centered)
end

function _covariance(@nospecialize(a), @nospecialize(b); dims::Int = 1, corrected::Bool = true)
    x, y = _centered(a, dims), _centered(b, dims)
    # Beside a matrix, a vector is a column.
    ndims(x) == ndims(y) || ((x, y) = (x[:, :], y[:, :]))
    return transpose(x) * conj(y) / (size(x, 1) - corrected)
end

function Statistics.cov(a::Tensor; keywords...)
    result = _covariance(a, a; keywords...)
    return ndims(a) == 1 ? real(result) : result
end

for (left, right) in ((Tensor, Tensor), (Tensor, AbstractArray), (AbstractArray, Tensor))
    @eval Statistics.cov(a::$left, b::$right; keywords...) = _covariance(a, b; keywords...)
end
