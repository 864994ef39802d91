# Array is the judge: each expression gives on tensors what it gives on arrays, or it throws.
# TORCHART_CASES says how many seeded cases to try, and TORCHART_SEED with which to start.
using LinearAlgebra, Statistics
using Random: MersenneTwister, seed!

include("expressions.jl")

const USUAL_TYPES = [
    Bool,
    UInt8,
    Int8,
    Int16,
    Int32,
    Int64,
    Float16,
    Float32,
    Float64,
    ComplexF32,
    ComplexF64,
]
const RARE_TYPES = filter(
    type -> haskey(T.Calls._DTYPES, type),
    [UInt16, UInt32, UInt64, ComplexF16, T.BFloat16],
)
const SHAPES = [
    (),
    (0,),
    (1,),
    (3,),
    (3,),
    (6,),
    (0, 3),
    (1, 3),
    (3, 1),
    (2, 3),
    (2, 3),
    (3, 3),
    (3, 3),
    (2, 3, 2),
    (2, 1, 3),
]
const NUMBERS = Any[
    true,
    0,
    1,
    2,
    -3,
    300,
    Int8(2),
    0x03,
    0.5,
    -1.5,
    0.1,
    2.0f0,
    1.0e6,
    NaN,
    Inf,
    2 + im,
    π,
]

function draw_element(rng, type, has_extremes)
    type <: Complex &&
        return type(
            draw_element(rng, real(type), has_extremes),
            draw_element(rng, real(type), false),
        )
    type === Bool && return rand(rng, Bool)
    if has_extremes && rand(rng) < 0.3
        type <: Integer && return rand(rng, (typemin(type), typemax(type), 16777217 % type))
        return type(rand(rng, (NaN, Inf, -Inf, 0.0, 1000.0)))
    end
    return type <: Integer ?
        type(rand(rng, (type <: Signed ? -4 : 0):9)) :
        type(rand(rng, -20:40) / 8)
end

function draw_array(rng, shape, has_extremes)
    type = rand(
        rng,
        rand(rng) < 0.1 ? RARE_TYPES : rand(rng, Bool) ? USUAL_TYPES : [Float32, Float64, Int64],
    )
    return reshape(type[draw_element(rng, type, has_extremes) for _ in 1:prod(shape)], shape)
end

function draw_index(rng, n)
    some = max(n, 1)
    choices = (
        rand(rng, 1:some),
        :,
        1:n,
        2:n,
        1:2:n,
        n:-1:1,
        1:0,
        rand(rng, 1:some, 3),
        rand(rng, Bool, n),
        n + 1,
        [1 some],
    )
    return choices[rand(rng, 1:length(choices))]
end

"A tensor of these values, which lie in memory in one of several ways."
function laid_out(array, layout, where)
    layout == 1 && where == "cpu" && return Tensor(copy(array); copy = false)
    tensor = T.to!(Tensor(array), where)
    (layout == 2 && ndims(array) > 0) || return tensor
    larger = similar(tensor, 2 .* size(array) .+ 1)
    return copyto!(view(larger, (2:2:(2 * n) for n in size(array))...), tensor)
end

struct Threw
    failure::Any
end

function outcome(f, arguments...)
    try
        return Base.invokelatest(f, arguments...)
    catch failure
        failure isa InterruptException && rethrow()
        return Threw(failure)
    end
end

"Equal but for rounding in the least precise type that took part."
function is_close(got::Number, wanted::Number, case)
    (isequal(got, wanted) || got == wanted || isnan(got) && isnan(wanted)) && return true
    (got isa Integer || wanted isa Integer) && return false
    (got isa Real && !(wanted isa Real)) && return false
    got, narrowed = ComplexF64(got), ComplexF64(typeof(got)(wanted))
    isequal(got, narrowed) && return true
    return isfinite(got) && abs(got - narrowed) <= case.tolerance * max(case.scale, abs(narrowed))
end

function agrees(@nospecialize(got), @nospecialize(wanted), case)
    if got isa Tensor
        # A reduction to one value has no dimensions.
        wanted isa Union{Number, AbstractArray} && size(got) == size(wanted) || return false
        is_mixed = !isconcretetype(eltype(wanted)) && eltype(got) <: eltype(wanted)
        eltype(got) == eltype(wanted) ||
            is_mixed ||
            is_unwidened(eltype(got), eltype(wanted), case) ||
            return false
        case.device == "meta" && return device(got) == "meta"
        values = Array(got)
        return all(i -> is_close(values[i], wanted[i], case), 1:length(values))
    elseif got isa Number && wanted isa Number
        return typeof(got) == typeof(wanted) && is_close(got, wanted, case)
    elseif got isa Union{Tuple, AbstractArray} && wanted isa Union{Tuple, AbstractArray}
        got, wanted = collect(Any, got), collect(Any, wanted)
        return size(got) == size(wanted) &&
            all(i -> agrees(got[i], wanted[i], case), eachindex(got))
    end
    return isequal(got, wanted)
end

function is_unwidened(got, wanted, case)
    has_number = occursin(r"\bx\b", case.source) &&
        any(array -> real(eltype(array)) == real(got), case.arrays)
    return has_number && real(got) <: AbstractFloat && (got <: Complex) == (wanted <: Complex)
end

"The other departures that the manual lists, and what only rounding decides."
function is_excused(case, wanted)
    a, b = case.arrays
    if occursin(r"^(\(\\\)\(|\(/\)\(|inv\(|a\^k)", case.source)
        # Whether a singular matrix is found to be so depends on rounding.
        is_near_singular(m) = ndims(m) == 2 &&
            !isempty(m) &&
            all(isfinite, m) &&
            !(cond(ComplexF64.(m)) < 100)
        (is_near_singular(a) || is_near_singular(b)) && return true
        T.BFloat16 in eltype.(case.arrays) && return true
    end
    # Two BLAS libraries need not agree on an infinite product of complex numbers or three factors.
    is_infinite(m) = (eltype(m) <: Complex || case.source == "a^k") && !all(isfinite, m)
    occursin(r"(?<!\.)[*^]", case.source) && any(is_infinite, case.arrays) && return true
    # A further factor of one turns a complex infinity into NaN, and libtorch's products have some.
    occursin("prod(", case.source) && is_infinite(a) && return true
    # Julia 1.10 negates an exponent, which the least Int32 does not survive.
    startswith(case.source, "(^)") && any(m -> typemin(Int32) in m, case.arrays) && return true
    wanted isa Threw || return false
    # With the least Int64 it throws, even for a floating-point base.
    is_least_exponent = wanted.failure isa DomainError && wanted.failure.val === typemin(Int64)
    is_least_exponent && case.source == "(^).(x, a)" && case.others.x isa Float32 && return true
    # Later Julias drop a last axis of length one here, as we do.
    VERSION < v"1.7" && case.source == "a .= a'" && size(a) == (1,) && return true
    # With no dimensions a tensor stands for a number, which has more methods than such an Array.
    (ndims(a) == 0 || ndims(b) == 0 && occursin(r"\bb\b", case.source)) && return true
    # Julia has fewer methods for our BFloat16 than libtorch has kernels.
    any(array -> eltype(array) === T.BFloat16, case.arrays) && return true
    # A vector times a vector is their dot product.
    return case.source == "(*)(a, b)" && ndims(a) == ndims(b) == 1
end

function draw_case(seed, where)
    rng, source = MersenneTwister(seed), EXPRESSIONS[mod1(seed, length(EXPRESSIONS))]
    shape, has_extremes = rand(rng, SHAPES), rand(rng) < 0.25
    a = draw_array(rng, shape, has_extremes)
    b = draw_array(rng, rand(rng) < 0.6 ? shape : rand(rng, SHAPES), has_extremes)
    others = (
        x = rand(rng, NUMBERS),
        d = rand(rng, Any[1, 1, 1, 2, 2, 3, 0, 4, (), (1, 2), (3, 1)]),
        k = rand(rng, -1:3),
        i = draw_index(rng, size(a, 1)),
        j = draw_index(rng, size(a, 2)),
        l = draw_index(rng, length(a)),
    )
    has(types) = real(eltype(a)) in types || occursin(r"\bb\b", source) && real(eltype(b)) in types
    tolerance = has((Float16, T.BFloat16)) || occursin("Float16", source) ?
        0.05 :
        has((Float32,)) || occursin("32", source) || others.x isa Float32 ? 2.0e-4 : 1.0e-9
    # What is added up may cancel, and its error goes by the size of the terms.
    sizes = Float64[abs(ComplexF64(value)) for value in a if isfinite(value)]
    scale = occursin(r"cov|mean|sum|median|svdvals", source) ? maximum(sizes; init = 1.0) : 1.0
    layouts = (rand(rng, 1:4), rand(rng, 1:5))
    return (; seed, source, arrays = (a, b), others, tolerance, scale, layouts, device = where)
end

const COMPILED = Dict{String, Any}()
compiled(source) = get!(
    () -> eval(Meta.parse("(a, b, x, d, k, i, j, l) -> begin $source end")),
    COMPILED,
    source,
)

"One of :agrees, :both_throw, :refused and :differs, and what the two sides gave."
function judge(case)
    f, arrays = compiled(case.source), map(copy, case.arrays)
    # In the last layout, `b` stays an array.
    tensors = map(
        (array, layout) -> layout == 5 ? copy(array) : laid_out(array, layout, case.device),
        arrays,
        case.layouts,
    )
    wanted, got = outcome(f, arrays..., case.others...), outcome(f, tensors..., case.others...)
    got isa Threw && return (wanted isa Threw ? :both_throw : :refused), got, wanted
    is_same() = agrees(got, wanted, case) && agrees(tensors, arrays, case)
    (wanted isa Threw || !is_same()) &&
        return (is_excused(case, wanted) ? :both_throw : :differs), got, wanted
    if got isa Tensor && wanted isa AbstractArray
        # Aliasing: a write to either side shows on the other exactly if it does for arrays.
        for (tensor, array, value) in ((tensors[1], arrays[1], true), (got, wanted, false))
            fill!(tensor, value), fill!(array, value)
            is_same() || return :differs, "aliasing", got
        end
    end
    return :agrees, got, wanted
end

describe(
    case,
    got,
    wanted,
) = "seed $(case.seed): $(case.source)\n  $(case.arrays) $(case.others)\n  got $(first(shown(got), 300))\n  for $(first(shown(wanted), 300))"
shown(value::Threw) = sprint(showerror, value.failure)
shown(value::Tensor) = device(value) == "cpu" ? repr(Array(value)) : "$value on $(device(value))"
shown(value) = repr(value)

# The meta device has no values, so whatever needs one may fail there, but only for that reason.
needs_values(got) = occursin(
    r"(?i)meta tensor|no data|meta.*(backend|device)\b.*(not|only)|Could not run",
    shown(got),
)

let count = parse(Int, get(ENV, "TORCHART_CASES", string(2 * length(EXPRESSIONS))))
    first_seed = parse(Int, get(ENV, "TORCHART_SEED", "1"))
    verdicts, faults = Dict(:agrees => 0, :both_throw => 0, :refused => 0, :differs => 0), String[]
    on_meta = 0
    for seed in range(first_seed; length = count)
        case = draw_case(seed, "cpu")
        verdict, got, wanted = judge(case)
        verdicts[verdict] += 1
        verdict === :differs && push!(faults, describe(case, got, wanted))
        verdict === :refused &&
            haskey(ENV, "TORCHART_SHOW_REFUSED") &&
            println("refused ", describe(case, got, wanted))
        verdict === :agrees || continue
        verdict, got, wanted = judge(draw_case(seed, "meta"))
        on_meta += verdict === :agrees
        is_fault = verdict === :differs || verdict === :refused && !needs_values(got)
        is_fault && push!(faults, "on meta, " * describe(case, got, wanted))
    end
    foreach(println, faults)
    println("$count cases: $verdicts, and $on_meta agree on meta")
    @test length(faults) == 0
    # Throwing is never wrong, so it has to be rare.
    @test verdicts[:refused] <= 0.05 * verdicts[:agrees]
    @test on_meta >= 0.6 * verdicts[:agrees]
end
