# Finite differences on arrays are the judge: each gradient is right, or it throws.
# TORCHART_PROGRAMS says how many seeded programs to try, and TORCHART_ROUNDS how often each expression.
# With TORCHART_EVERY=4, only every fourth expression is tried.
using Random: MersenneTwister, seed!

isdefined(@__MODULE__, :EXPRESSIONS) || foreach(include, ("expressions.jl", "cases.jl"))
isdefined(@__MODULE__, :judge_derivatives) || include("finite_differences.jl")
include("programs.jl")

# With these the user asks to leave the gradient behind.
const LEAVING = ("Matrix(a)", "Vector(a)", "Array{Float64}(a)", "a[]")

function moved(value, place)
    value isa Tensor || return value
    dtype = has_float64(place) ? Float64 : Float32
    return aten_to_dtype_layout(aten_to_dtype(value, dtype); device = place)
end

function judge_expression(number, round, place)
    source = EXPRESSIONS[number]
    f = eval(Meta.parse("(a, b, x, d, k, i, j, l) -> begin $source end"))
    for seed in range(
            number + 100round * length(EXPRESSIONS);
            step = length(EXPRESSIONS),
            length = 40,
        )
        case, rng = draw_case(seed, "cpu"), MersenneTwister(seed)
        any(array -> isempty(array) || ndims(array) == 0, case.arrays) && continue
        a, b = (rand(rng, size(array)...) .* 1.5 .+ 0.2 for array in case.arrays)
        occursin(r"a(sin|cos|tanh)\.", source) && (a ./= 2)
        loss(a, b) = summed(Base.invokelatest(f, moved(a, place), moved(b, place), case.others...))
        # Rounding to fewer digits needs longer steps.
        is_rounded = occursin(r"Float16|32", source) ||
            case.others.x isa Float32 && occursin(r"\bx\b", source)
        options = is_rounded ? (step = 0.25, tolerance = 0.05) : (;)
        verdict, details = judge_derivatives(loss, a, b, rng; options...)
        verdict === :unjudged || return verdict, "seed $seed: $source\n  $details"
    end
    return :unjudged, source
end

function judge_program(seed, place)
    rng = MersenneTwister(seed)
    source = draw_program(rng)
    f = eval(Meta.parse("(x, w) -> begin $source end"))
    x, w = rand(rng, 4) .+ 0.5, rand(rng, 4, 4) .+ 0.5
    loss(x, w) = Base.invokelatest(f, moved(x, place), moved(w, place))
    verdict, details = judge_derivatives(loss, x, w, rng)
    return verdict, "seed $seed: $source\n  $details"
end

function require_right(title, judged)
    of(verdict) = [details for (each, details) in judged if each === verdict]
    println(
        title,
        ": ",
        join(("$(length(of(each))) $each" for each in (:right, :wrong, :throws, :unjudged)), ", "),
    )
    haskey(ENV, "TORCHART_SHOW_THROWN") && foreach(println, of(:throws))
    foreach(println, of(:wrong))
    @test length(of(:wrong)) == 0
    @test length(of(:right)) >= 0.75 * (length(judged) - count(names_a_lack, of(:throws)))
end

let rounds = parse(Int, get(ENV, "TORCHART_ROUNDS", "1"))
    numbers, seeds = findall(
        !in(LEAVING),
        EXPRESSIONS,
    )[1:parse(Int, get(ENV, "TORCHART_EVERY", "1")):end],
        1:parse(Int, get(ENV, "TORCHART_PROGRAMS", "40"))
    for place in setdiff(places(), ["meta"])
        require_right(
            "expressions on $place",
            [judge_expression(n, round, place) for round in 1:rounds for n in numbers],
        )
        require_right("programs on $place", judge_program.(seeds, place))
    end
end
