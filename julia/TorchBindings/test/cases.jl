# Drawing the operands of a case from its seed.
using Random: MersenneTwister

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

narrowed(type) = type === Float64 ? Float32 : type === ComplexF64 ? ComplexF32 : type

uses_b(source) = occursin(r"\bb\b", source)

"The arrays that a case's expression names."
operands(case) = uses_b(case.source) ? case.arrays : case.arrays[1:1]

function draw_case(seed, where)
    rng, source = MersenneTwister(seed), EXPRESSIONS[mod1(seed, length(EXPRESSIONS))]
    shape, has_extremes = rand(rng, SHAPES), rand(rng) < 0.25
    a = draw_array(rng, shape, has_extremes)
    b = draw_array(rng, rand(rng) < 0.6 ? shape : rand(rng, SHAPES), has_extremes)
    is_narrow = !has_float64(where)
    is_narrow && ((a, b) = (convert(Array{narrowed(eltype(each))}, each) for each in (a, b)))
    others = (
        x = rand(rng, NUMBERS),
        d = rand(rng, Any[1, 1, 1, 2, 2, 3, 0, 4, (), (1, 2), (3, 1)]),
        k = rand(rng, -1:3),
        i = draw_index(rng, size(a, 1)),
        j = draw_index(rng, size(a, 2)),
        l = draw_index(rng, length(a)),
    )
    has(types) = real(eltype(a)) in types || uses_b(source) && real(eltype(b)) in types
    tolerance = has((Float16, T.BFloat16)) || occursin("Float16", source) ?
        0.05 :
        is_narrow || has((Float32,)) || occursin("32", source) || others.x isa Float32 ?
            2.0e-4 :
            1.0e-9
    # What is added up may cancel, and its error goes by the size of the terms.
    sizes = Float64[abs(ComplexF64(value)) for value in a if isfinite(value)]
    scale = occursin(r"cov|mean|sum|median|svdvals", source) ? maximum(sizes; init = 1.0) : 1.0
    layouts = (rand(rng, 1:4), rand(rng, 1:5))
    return (; seed, source, arrays = (
        a,
        b,
    ), others, tolerance, scale, layouts, is_narrow, device = where)
end
