# What leaves a gradient behind, what throws instead, and derivatives of derivatives.
using LinearAlgebra
using Random: seed!

tracked(array) = T.requires_grad!(Tensor(array))

@testset "only what the user asks for leaves the gradient behind" begin
    x = tracked([1.0, 2, 3])
    for implicit in (
            () -> Float32(sum(x)),
            () -> convert(Float64, x[1]),
            () -> convert(Vector{Float64}, x),
            () -> push!(Float64[], sum(x)),
            () -> zeros(3) .= x,
            () -> copyto!(zeros(3), x),
            () -> Float64[v for v in x],
            () -> asarray(zero(x))[1] = x[1],
        )
        @test all(occursin(message(implicit)), ("`t[]`", "`Array(t)`"))
    end
    @test sum(x)[] === 6.0 && Array(x) == Vector(x) == [1, 2, 3] && Int(x[2]) === 2
    @test detach(x)[1] === no_grad(() -> x[1]) === deepcopy(detach(x))[1] === 1.0
    @test x[1] isa Tensor && x[CartesianIndex(1)] isa Tensor && sum(x)[CartesianIndex()] isa Tensor
    @test message(() -> copy(x)[1] .= 2) != "it did not fail"
    @test "loss $(sum(x))" == "loss 6.0" && round(sum(x) / 7; digits = 2) === 0.86
end

@testset "an element is a copy" begin
    y = copy(tracked([1.0, 2]))
    element = y[1]
    y[1] = 5
    @test element == 1
    overwriting(keep) = x -> (y = keep(tanh.(x)); y[1] = 0; sum(y))
    @test occursin("y = copy(y)", message(() -> T.gradient(overwriting(identity), zeros(2))))
    @test T.gradient(overwriting(copy), zeros(2)) == ([0, 1],)
end

@testset "a dotted call of the user's function" begin
    x, calls = tracked(collect(1.0:6)), Ref(0)
    smooth(v) = v^2 + sin(v)
    on_meta = T.requires_grad!(to!(Tensor(M), "meta"))
    @test device(smooth.(on_meta)) == "meta" && at_requires_grad(smooth.(on_meta)) == 1
    @test (v -> v * (calls[] += 1)).(x) == (1:6).^2
    dropping(v) = v * (rand() > 0.5)
    @test (seed!(1); dropping.(x)) == (seed!(1); dropping.(Array(x)))
    general(v::R) where {R <: Real} = R(2) * v + evalpoly(v, (1, 2)) + clamp(v, 2, 3) + one(v)
    @test general.(x) == general.(Array(x)) && at_requires_grad(general.(x)) == 1
    @test eltype((v -> v / 2.0).(Float32.(x))) === Float64
    @test device(smooth.(detach(on_meta))) == "meta"
    typed(v::Float64) = 2v
    @test occursin("typed cannot keep the gradient", message(() -> typed.(x)))
    @test occursin("your function cannot keep", message(() -> (v -> typed(v)).(x)))
end

@testset "derivatives nest" begin
    w = tracked([1.0, 2])
    y, _ = T.pullback(x -> sum(x.^2), w)
    T.backward!(y + sum(w))
    @test T.grad(w) == [3, 5]

    # An inner derivative takes the outer variable for a constant.
    @test T.gradient(x -> x * only(T.gradient(y -> x * y, x)), 3.0) == (6.0,)

    w = tracked([1.0, 2])
    forces = only(T.gradient(x -> sum(w .* x.^2), [3.0, 4]))
    T.backward!(sum(forces.^2))
    @test forces == [6, 16] && T.grad(w) == [72, 256]
    @test only(no_grad(() -> T.gradient(x -> sum(w .* x), [3.0, 4])))::Vector == [1, 2]

    # A seed that depends on the variable is no part of the function.
    @test T.gradient(2.0) do x
        y, back = T.pullback(v -> v^2, x)
        only(back(y))
    end ==
        (24.0,)
    @test occursin("does not use its argument", message(() -> T.gradient(_ -> sum(w), w)))
    @test T.gradient(p -> p.a * sum(p.b[1]) * p.n, (a = 2.0, b = [[1.0, 2]], n = 2)) ==
        ((a = 6.0, b = [[4.0, 4]], n = nothing),)
    @test last(T.pullback(x -> Dict(:a => (x, 2x), :b => 3x), 1.0))(Dict(:a => (nothing, 1))) ==
        (2.0,)
    at_no_grad(0)
    @test occursin("switched off", message(() -> T.gradient(sum, [1.0])))
    at_no_grad(1)
    @test T.gradient(x -> (x[1] *= 3; sum(x)), w) == ([3, 1],) && w == [1, 2]
end

const CALLS = Ref(0)

@testset "a function that compares is called for all elements at once" begin
    values = [NaN; 1:99]
    for compare in (==, !=, <, <=, >, >=)
        f = v -> (CALLS[] += 1; compare(v, 50) * 2.0 + compare(50, v))
        wanted, CALLS[] = f.(values), 0
        @test Array(f.(tracked(values))) == wanted
        @test CALLS[] < 10
    end
end

@testset "extreme values" begin
    @test all(scale -> only(T.gradient(norm, [3scale, 4scale])) ≈ [0.6, 0.8], (1.0e-200, 1.0e200))
    @test occursin("cannot keep the gradient", message(() -> atan.(tracked([1.0]), Inf)))
end

@testset "jacobian and hessian" begin
    @test T.jacobian(x -> [x[1] * x[2], x[2], 1], [2.0, 3]) == [3 2; 0 1; 0 0]
    @test T.jacobian(x -> x', M) == Matrix(I, 6, 6)[[1, 3, 5, 2, 4, 6], :]
    @test T.hessian(x -> x[1]^2 * x[2], Tensor([2.0, 3])) == [6 4; 4 0]
    @test T.hessian(x -> sum(0 .^ x .+ x.^2), [0.5, 1.5]) == [2 0; 0 2]
    @test T.hessian(x -> sum([0.0, 2].^x), [0.5, 3]) ≈ [0 0; 0 8 * log(2)^2]
    @test T.hessian(x -> x^3, 2.0) == fill(12.0, 1, 1) && T.hessian(sum, [1.0]) == zeros(1, 1)
    @test occursin("one real value", message(() -> T.gradient(identity, M)))
end

@testset "a forced interrupt leaves gradients on" begin
    w = tracked([1.0, 2])
    # It jumps out of a call that has begun so.
    ccall(T.Calls._entry_point(T.Calls._ROW_NUMBERS[:torchart_host_enter]), Cint, (Cint,), true)
    @test w[1] isa Tensor
    @test T.gradient(x -> sum(x.^2), [1.0, 2]) == ([2, 4],)
end
