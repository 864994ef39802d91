# Small programs with loops, indexing, writes and conversions. Each changes the vector `y` and the
# number `s` in a few steps. `x` is a vector, `w` a matrix, and `I` and `J` stand for indexes.

const STEPS = split(
    """
    s += y[I] * x[J]
    s -= log(1 + w[I, J]^2)
    y = y ./ (1 + x[I]^2)
    p, q = y; s += p * sin(q)
    y[I] += s / 4
    y[I], y[J] = y[J], tanh(y[I])
    for v in y; s += v^2 / 3; end
    for i in 2:4; y[i] = y[i - 1] * x[i] / 2; end
    for (i, v) in enumerate(x); s += i * cos(v); end
    s += sum(p * q for (p, q) in zip(x, y))
    s += sum(v -> v^2 + sin(v), y)
    s += foldl(*, x) + max(y...)
    s += first(y) * last(x) + hypot(y[I], x[J])
    s += dot([1.0, 2, 3, 4], [norm(r) for r in eachrow(w)])
    s += sum(map(*, [1.0, 2, 3, 4], y))
    s += sum([y[2], -y[1], 0.5] .* x[1:3])
    s += mapreduce(abs2, +, y) / 4 + mean([v * x[I] for v in y])
    y = w * [y[2], -y[1], y[4], y[3]] ./ 4
    y = y .+ [v * s / 9 for v in x]
    y = (v -> v > 1 ? sqrt(v) : v^3).(y)
    y = ((p, q) -> sinpi(p / 4) + q * p / 2).(y, x)
    y = map(v -> tanh(v * s), y)
    y = [y[I]; s / 4; y[1:2]]
    y = accumulate(+, y) ./ 4
    y = copy(y); y .= tanh.(y) .* y; y ./= 1 + sum(abs2, y)
    y = [[1 0 0; 0 cos(s) -sin(s); 0 sin(s) cos(s)] * y[1:3]; real(cis(y[4]))]
    s += sum(sind.(y)) + abs(complex(x[I], x[J])) + log(2, x[I])
    y[2:3] .= x[I] .* y[1:2]
    k = copy(w); k[I, I] += 2; y = k \\ y
    k = zero(w); for i in 1:4; k[i, J] = y[i]^2; end; s += sum(vec(k)[1:2:end])
    list = []; for v in y; push!(list, v * x[I]); end; s += sum(list)
    s += y[argmax(x)] + (x[I] > 1 ? y[J] : 0.0)
    s += sum(collect(y) .* [4, 3, 2, 1])
    """,
    '\n';
    keepempty = false,
)
# On tensors these have to throw, and so are rare.
const CONVERSIONS = ["s += Float64(y[I])", "c = zeros(4); c .= y; s += sum(c)"]

function draw_program(rng)
    steps = [rand(rng, rand(rng) < 0.03 ? CONVERSIONS : STEPS) for _ in 1:rand(rng, 2:5)]
    steps = [replace(replace(s, "I" => rand(rng, 1:4)), "J" => rand(rng, 1:4)) for s in steps]
    return join(["y = copy(x); s = 0.0"; steps; "s + sum(y .* x)"], "\n")
end
