# The judge of gradients, which computes on arrays alone.
using LinearAlgebra, Statistics

"One number that each floating-point element of a result has a share in."
function summed(result, weight = 1.0)
    result isa Number &&
        return result isa Integer ? 0.0 : weight * (real(result) + imag(result) / 3)
    if result isa Tensor
        eltype(result) <: Integer && return 0.0
        weights = reshape([weight * cos(i) for i in 1:length(result)], size(result))
        ndims(result) == 0 && (weights = fill(weight))
        return sum(weights .* (real.(result) .+ imag.(result) ./ 3))
    end
    result isa Set && return sum(summed, result; init = 0.0)
    result isa Union{AbstractArray, Tuple, Pair} || return 0.0
    result isa AbstractArray{<:Any, 0} && return summed(result[], weight)
    items = enumerate(collect(Any, result))
    return sum(summed(item, weight * cos(i)) for (i, item) in items; init = 0.0)
end

"The first and second derivatives along a line, or nothing where the loss is not smooth or fails."
function by_differences(along, step)
    values = try
        [along(n * step) for n in -2:2]
    catch failure
        return failure isa InterruptException ? rethrow() : nothing
    end
    at(n) = values[3 + n]
    near, far = (
        [(at(n) - at(-n)) / (2n * step), (at(n) - 2at(0) + at(-n)) / (n * step)^2]
        for n in 1:2
    )
    return all(isfinite, near) && all(isapprox.(near, far; rtol = 1.0e-3, atol = 1.0e-3)) ?
        near :
        nothing
end

"One of :right, :wrong, :throws and :unjudged for a loss of two arrays, and the details."
function judge_derivatives(loss, a, b, rng; step = 1.0e-4, tolerance = 2.0e-3)
    u, v = randn(rng, size(a)), randn(rng, size(b))
    # The further term hides a lost gradient from any test for none at all.
    along(t) = loss(a .+ t .* u, b .+ t .* v) + sum(abs2, a .+ t .* u)
    wanted = by_differences(along, step)
    wanted === nothing && return :unjudged, ""
    got = try
        slope(t) = only(T.gradient(along, t))
        value, back = T.pullback(slope, 0.0)
        [value, only(back(1.0))]
    catch failure
        failure isa Union{InterruptException, StackOverflowError} && rethrow()
        return :throws, first(sprint(showerror, failure), 200)
    end
    is_right = all(isapprox.(got, wanted; rtol = tolerance, atol = tolerance))
    return is_right ? (:right, "") : (:wrong, "got $got for $wanted")
end
