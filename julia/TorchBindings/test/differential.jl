# Array is the judge: each expression gives on tensors what it gives on arrays, or it throws.
# TORCHART_CASES says how many seeded cases to try, and TORCHART_SEED with which to start.
using LinearAlgebra, Statistics
using Random: seed!

include("expressions.jl")
include("cases.jl")
include("excuses.jl")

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

is_alike(got, wanted, case) = got == wanted || case.is_narrow && got == narrowed(wanted)

function agrees(@nospecialize(got), @nospecialize(wanted), case)
    if got isa Tensor
        # A reduction to one value has no dimensions.
        wanted isa Union{Number, AbstractArray} && size(got) == size(wanted) || return false
        is_mixed = !isconcretetype(eltype(wanted)) && eltype(got) <: eltype(wanted)
        is_alike(eltype(got), eltype(wanted), case) ||
            is_mixed ||
            is_unwidened(eltype(got), eltype(wanted), case) ||
            return false
        startswith(device(got), case.device) || return false
        case.device == "meta" && return true
        values = Array(got)
        return all(i -> is_close(values[i], wanted[i], case), 1:length(values))
    elseif got isa Number && wanted isa Number
        return is_alike(typeof(got), typeof(wanted), case) && is_close(got, wanted, case)
    elseif got isa Union{Tuple, AbstractArray} && wanted isa Union{Tuple, AbstractArray}
        got, wanted = collect(Any, got), collect(Any, wanted)
        return size(got) == size(wanted) &&
            all(i -> agrees(got[i], wanted[i], case), eachindex(got))
    end
    return isequal(got, wanted)
end

"The manual lists this departure: a number does not widen a floating-point tensor."
function is_unwidened(got, wanted, case)
    arrays = filter(array -> ndims(array) > 0, operands(case))
    has_number = (occursin(r"\bx\b", case.source) || length(arrays) < length(operands(case))) &&
        any(array -> real(eltype(array)) == real(got), arrays)
    return has_number && real(got) <: AbstractFloat && (got <: Complex) == (wanted <: Complex)
end

const COMPILED = Dict{String, Any}()
compiled(source) = get!(
    () -> eval(Meta.parse("(a, b, x, d, k, i, j, l) -> begin $source end")),
    COMPILED,
    source,
)

# An Array throws these where it has no such form, and a tensor may say better what is wrong.
const NO_SUCH_FORM = Union{MethodError, TypeError, UndefKeywordError, ErrorException}

is_ours(f) = f isa Function && Base.moduleroot(parentmodule(typeof(f))) === T

function throws_alike(got, wanted)
    got isa Union{UndefVarError, StackOverflowError} && return false
    got isa MethodError && is_ours(got.f) && return false
    wanted isa NO_SUCH_FORM && got isa Union{ArgumentError, DimensionMismatch} && return true
    return nameof(typeof(got)) === nameof(typeof(wanted))
end

"Whether a write to either side shows on the other exactly if it does for arrays."
function shares_alike(got, wanted, tensors, arrays, case)
    got isa Tensor && wanted isa AbstractArray || return true
    return all(((tensors[1], arrays[1], true), (got, wanted, false))) do (tensor, array, value)
        fill!(tensor, value), fill!(array, value)
        agrees(got, wanted, case) && agrees(tensors, arrays, case)
    end
end

"One of :agrees, :both_throw and :differs or an excuse's name, and what the two sides gave."
function judge(case)
    f, arrays = compiled(case.source), map(copy, case.arrays)
    # In the last layout, `b` stays an array.
    tensors = map(
        (array, layout) -> layout == 5 ? copy(array) : laid_out(array, layout, case.device),
        arrays,
        case.layouts,
    )
    wanted, got = outcome(f, arrays..., case.others...), outcome(f, tensors..., case.others...)
    if got isa Threw && wanted isa Threw
        throws_alike(got.failure, wanted.failure) && return :both_throw, got, wanted
    elseif !(got isa Threw || wanted isa Threw) && agrees((got, tensors), (wanted, arrays), case)
        shares_alike(got, wanted, tensors, arrays, case) && return :agrees, got, wanted
        return :differs, "other sharing of memory", got
    end
    return excuse_for(case, got, wanted), got, wanted
end

describe(
    case,
    got,
    wanted,
) = "seed $(case.seed): $(case.source)\n  $(case.arrays) $(case.others)\n  got $(first(shown(got), 300))\n  for $(first(shown(wanted), 300))"
# Listing a MethodError's candidates would take longer than many cases.
shown(value::Threw) = value.failure isa MethodError ?
    "no method of $(value.failure.f)" :
    sprint(showerror, value.failure)
shown(value::Tensor) = "$(device(value) == "meta" ? value : Array(value)) on $(device(value))"
shown(value) = repr(value)

# The meta device has no values, so whatever needs one may fail there, but only for that reason.
needs_values(got) = occursin(
    r"(?i)meta tensor|no data|meta.*(backend|device)\b.*(not|only)|Could not run",
    shown(got),
)

"Judge a case, and return the verdict. On meta, only one that agrees on the CPU is of use."
function record!(verdicts, faults, seed, place)
    place == "meta" && get(verdicts, (seed, "cpu"), nothing) !== :agrees && return :unjudged
    case = draw_case(seed, place)
    verdict, got, wanted = judge(case)
    if verdict === :differs && got isa Threw && place != "cpu"
        (place == "meta" ? needs_values(got) : names_a_lack(shown(got))) && (verdict = :lacking)
    end
    verdict === :differs && push!(faults, "on $place, " * describe(case, got, wanted))
    return verdicts[(seed, place)] = verdict
end

"The seeds of an expression's cases for which an Array that has elements gives a result."
function promising_seeds(number)
    return Iterators.filter(range(number; step = length(EXPRESSIONS), length = 1000)) do seed
        case = draw_case(seed, "cpu")
        result() = outcome(compiled(case.source), map(copy, case.arrays)..., case.others...)
        !any(isempty, operands(case)) && !(result() isa Threw)
    end
end

let cases = parse(Int, get(ENV, "TORCHART_CASES", string(length(EXPRESSIONS))))
    seeds = range(parse(Int, get(ENV, "TORCHART_SEED", "1")); length = cases)
    verdicts, faults = Dict{Tuple{Int, String}, Union{Symbol, String}}(), String[]
    for place in places()
        found = [record!(verdicts, faults, seed, place) for seed in seeds]
        times(verdict) = count(==(verdict), found)
        println("$cases cases on $place:")
        foreach(each -> println(lpad(times(each), 6), " ", each), sort!(unique(found); by = times))
        @test times(:agrees) >= (place == "meta" ? 0.35 : 0.55) * cases
        @test [each.name for each in EXCUSES if times(each.name) > each.limit * cld(cases, 1000)] ==
            []
    end
    if "cpu" in places()
        # These seeds are chosen, so their excuses say nothing of how common each is.
        works(number) = any(promising_seeds(number)) do seed
            record!(verdicts, faults, seed, "cpu") === :agrees
        end
        @test EXPRESSIONS[.!works.(eachindex(EXPRESSIONS))] == []
    end
    foreach(println, faults)
    @test length(faults) == 0
end
