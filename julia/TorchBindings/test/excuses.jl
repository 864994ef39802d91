# The cases in which a tensor may differ from an Array. None of them counts as agreement.

"`limit` is how many of 1000 cases it may excuse, and `concerns` says which."
struct Excuse
    name::String
    limit::Int
    sides::Symbol
    concerns::Function
end

const EXCUSES = Excuse[]

"`sides` says which throw: :neither, :array, :tensor or :both."
excuse(concerns, sides, name, limit) = push!(EXCUSES, Excuse(name, limit, sides, concerns))

function excuse_for(case, got, wanted)
    sides = (:neither, :array, :tensor, :both)[1 + (wanted isa Threw) + 2(got isa Threw)]
    found = findfirst(each -> each.sides === sides && each.concerns(case, got, wanted), EXCUSES)
    return found === nothing ? :differs : EXCUSES[found].name
end

failed_with(result, type) = result isa Threw && result.failure isa type
says(result, text) = result isa Threw && occursin(text, shown(result))
has_type(case, type) = any(array -> eltype(array) <: type, operands(case))
is_solving(case) = case.source in ("(\\)(a, b)", "(/)(a, b)", "inv(a)", "a^k")
is_product(case) = occursin(r"(?<![.(])[*^]|\(\*\)\(", case.source)

"Whether a result has the values that the expression gives on other operands, of whatever type."
function has_values_for(case, got, others...)
    wanted = outcome(compiled(case.source), others..., case.others...)
    wanted isa Threw && return false
    flat(result) = result isa Tuple ? vcat(map(flat, result)...) : vec(collect(result))
    return length(flat(got)) == length(flat(wanted)) &&
        all(pair -> is_close(promote(pair...)..., case), zip(flat(got), flat(wanted)))
end

# Both give a result.

function is_near_singular(matrix)
    return ndims(matrix) == 2 &&
        !isempty(matrix) &&
        all(isfinite, matrix) &&
        !(cond(ComplexF64.(matrix)) < 100)
end

for sides in (:neither, :array, :tensor)
    excuse(sides, "rounding decides a nearly singular system", 3) do case, _, _
        divisor = case.arrays[case.source == "(/)(a, b)" ? 2 : 1]
        is_solving(case) && is_near_singular(divisor)
    end
end

# Its relative error is at least the matrix's norm times the rounding of one element.
excuse(:neither, "rounding decides the exponential of a huge matrix", 1) do case, _, _
    case.source == "exp(a)" && norm(ComplexF64.(case.arrays[1])) > 1.0e6
end

excuse(:neither, "a system of BFloat16 is solved in another type", 2) do case, got, _
    widened = map(a -> eltype(a) === T.BFloat16 ? Float32.(a) : a, case.arrays)
    is_solving(case) && has_type(case, T.BFloat16) && has_values_for(case, got, widened...)
end

excuse(:neither, "an infinite product depends on the order of its factors", 3) do case, _, _
    has_three = case.source in ("a^k", "a' * a * k")
    is_infinite(array) = (eltype(array) <: Complex || has_three) && !all(isfinite, array)
    is_product(case) && any(is_infinite, operands(case))
end

for sides in (:neither, :array)
    excuse(sides, "Julia negates the least integer as an exponent", 1) do case, _, _
        is_least(n) = n === typemin(Int32) || n === typemin(Int64)
        exponents = case.arrays[case.source == "(^).(a, b)" ? 2 : 1]
        case.source in ("(^).(a, b)", "(^).(x, a)") && any(is_least, exponents)
    end
end

# Only the Array throws.

excuse(:array, "with no dimensions, a tensor is a number", 9) do case, got, wanted
    numbers = map(array -> ndims(array) == 0 ? array[] : copy(array), case.arrays)
    # A number cannot be written to or indexed twice.
    has_no_judge = occursin(r"!\(|\.=|\[:, :\]|vec\(b|^a\[a |^Diagonal", case.source)
    any(array -> ndims(array) == 0, operands(case)) &&
        failed_with(wanted, Union{MethodError, ErrorException, ArgumentError}) &&
        (has_no_judge || has_values_for(case, got, numbers...))
end

excuse(:array, "a vector times a vector is their dot product", 2) do case, got, _
    a, b = case.arrays
    case.source == "(*)(a, b)" &&
        ndims(a) == ndims(b) == 1 &&
        has_values_for(case, got, transpose(a), b)
end

excuse(:array, "Julia has fewer methods for BFloat16", 3) do case, got, _
    widened = map(a -> eltype(a) === T.BFloat16 ? Float32.(a) : copy(a), case.arrays)
    has_type(case, T.BFloat16) && has_values_for(case, got, widened...)
end

excuse(:array, "Julia 1.12 cannot divide by a vector of one element", 1) do case, _, wanted
    case.source == "(/)(a, b)" && size(case.arrays[2]) == (1,) && failed_with(wanted, MethodError)
end

# Only the tensor throws.

excuse(:tensor, "no dtype holds the result", 9) do case, got, _
    says(got, r"(no dtype for|none holds a) (Irrational|Real|Complex\{(U?Int|Bool|.*BFloat16))")
end

excuse(:tensor, "an empty Array never calls the function", 16) do case, got, _
    any(isempty, operands(case)) && failed_with(got, Union{MethodError, ArgumentError})
end

excuse(:tensor, "a view may not have an element twice", 5) do case, got, _
    repeats(index) = index isa AbstractArray{Int} && !allunique(index)
    any(repeats, (case.others.i, case.others.j, case.others.l)) && says(got, "element twice")
end

excuse(:tensor, "an Array takes some integers for Bool", 5) do case, got, _
    has_type(case, Integer) && says(got, "needs a tensor of Bool")
end

excuse(:tensor, "a determinant and a power need a square", 4) do case, got, _
    a = case.arrays[1]
    case.source in ("det(a)", "a^k") &&
        size(a, 1) != size(a, 2) &&
        failed_with(got, DimensionMismatch)
end

excuse(:tensor, "a number fills no row of a larger array", 6) do case, got, _
    case.source in ("[x; a]", "[1; 2; 3; a]") &&
        ndims(case.arrays[1]) > 1 &&
        failed_with(got, DimensionMismatch)
end

excuse(:tensor, "an Array may get by without ordering complex numbers", 2) do case, got, _
    case.source in ("median(a)", "median(a; dims=d)", "clamp.(a, b, x)") &&
        (has_type(case, Complex) || case.others.x isa Complex) &&
        says(got, r"isless|not implemented for 'Complex")
end

for sides in (:tensor, :both)
    excuse(sides, "a number is not sorted, nor put beside a tuple or an array", 2) do case, got, _
        occursin(r"^sort\(|\(1, 2, 3\)$|^\([≈+-]\)\(", case.source) &&
            any(array -> ndims(array) == 0, operands(case)) &&
            failed_with(got, case.source == "(≈)(a, b)" ? MethodError : ArgumentError)
    end
end

for sides in (:tensor, :both)
    excuse(sides, "slices are taken along one dimension", 3) do case, got, _
        occursin("eachslice", case.source) && case.others.d isa Tuple && failed_with(got, TypeError)
    end
end

# Both throw, with errors of different types.

excuse(:both, "an index and a value are both wrong", 3) do case, got, wanted
    occursin(r"^(a|r = vec\(a\); r)\[.*\] = (x|vec)", case.source) &&
        failed_with(got, BoundsError) &&
        failed_with(wanted, Union{InexactError, MethodError})
end

excuse(:both, "a size or a dimension is refused in other words", 6) do case, got, wanted
    refusals = Union{ArgumentError, BoundsError, DimensionMismatch, DomainError, InexactError}
    occursin(r"^a\^k|^(tr|first|sort|any|all)\(|^\[a b;|^\(.cat\)", case.source) &&
        failed_with(got, refusals) &&
        failed_with(wanted, refusals)
end

# Where Julia 1.6 or 1.10 differs from the later ones, a tensor follows those.

function is_changed_since(case, got)
    a, b = case.arrays
    case.source == "a .= a'" && return size(a) == (1,)
    case.source == "a[k, 1] = x" && return ndims(a) == 3 && failed_with(got, BoundsError)
    case.source == "cat(a, b; dims=d)" && return (0,) in size.((a, b)) && got isa Threw
    occursin(r"^(mean|var|std)\(a; dims", case.source) && return ndims(a) == 0
    is_widened = all(array -> eltype(array) <: Integer, (a, b)) && ndims(a) == 1
    return case.source == "transpose(a) * vec(b)" && is_widened && has_values_for(case, got, a, b)
end

for sides in (VERSION < v"1.11" ? (:neither, :array, :tensor) : ())
    excuse((case, got, _) -> is_changed_since(case, got), sides, "later Julias differ here", 4)
end
