# Inputs that once gave a wrong answer or none, and what the differential test cannot see.
using LinearAlgebra, Statistics
using .T: BFloat16, backward!, grad, pullback, requires_grad!

@testset "as for an Array" begin
    t = Tensor(M)
    @test t == copy(t) && sum(t) == 21 && t ≈ M && t != -t && M == t
    @test [t t] isa Tensor && vcat(t, t) == vcat(M, M)
    @test allunique(Array(copy(t) .= randn.())) &&
        allunique(Array(view(zero(t), :, 1) .+ randn.() .+ zero(t)))
    conj.(t)[1] = 9
    @test t == M
    u = copy(t)
    u[:, 2:3] = view(u, :, 1:2)
    @test u == [1 1 2; 4 4 5]
    a = [1.0 2; 3 4]
    a .= asarray(Tensor(a; copy = false))'
    @test a == [1 3; 2 4]
    line = [1.0, 2, 3, 4]
    view(line, 3:-1:1) .= asarray(view(Tensor(line; copy = false), 2:4))
    @test line == [4, 3, 2, 4]
    managed = T.torchart_to_dlpack(view(Tensor(line; copy = false), 2:4))
    view(line, 3:-1:1) .= asarray(T.torchart_from_dlpack(managed))
    @test line == [4, 2, 3, 4]
    @test (t .> 0) .+ (t .> 2) == [1 1 2; 2 2 2]
    @test Array(Tensor([16777217]) ./ 1) == [16777217.0]
    @test (Tensor(UInt8[44]) .== 300) == [false] && Tensor(Int16[1000]) .* 100 == [100000]
    @test (Tensor([2^53 + 1]) .== 2.0^53) == [false]
    @test_throws InexactError Tensor([1, 2]) ./= 2
    @test_throws InexactError Tensor([1, 2])[1] = NaN
    @test_throws DomainError sqrt.(-t)
    @test_throws DivideError div.(Tensor([1]), 0)
    @test_throws ArgumentError sum(t; dims = 0)
    @test sum(t; dims = ()) == sum(t; dims = 3) == M
    @test isnan(sign.(Tensor([NaN]))[1])
    @test size(Tensor([1.0, 2.0])' * Tensor([3.0, 4.0])) == ()
    @test Tensor(1.0f0)[] === 1.0f0 && t / sum(t) ≈ M / 21 && T.to!(t, "cpu") === t
    @test Dict(t => 1)[Tensor(M)] == 1
end

@testset "indexing copies only what it selects" begin
    large = aten_zeros([2000, 2000])
    at_empty_cache(), GC.gc()
    before = torchart_memory_in_use(false)
    @test large[1:3] == [0, 0, 0]
    @test torchart_memory_in_use(false) - before < 10^6
end

@testset "what is an error for an Array says what to write" begin
    t, cube = Tensor(M), aten_ones([2, 2, 2])
    @test occursin("`t .+ number`", message(() -> t + 1))
    @test occursin("`t .- number`", message(() -> 1 - t))
    @test occursin(".= number`", message(() -> t[1, :] = 0)) && t == M
    @test occursin("`aten_matmul(a, b)`", message(() -> cube * cube))
    @test occursin("`permutedims`", message(() -> cube'))
end

@testset "a tensor is never joined as one element" begin
    @test occursin("first four", message(() -> [1; 2; 3; 4; Tensor([5, 6])]))
end

@testset "every dtype has a name" begin
    half = BFloat16.(Tensor([1.0, 2.5, 1 + 2^-8]))
    @test (eltype(half), repr(half)) == (BFloat16, "Tensor(BFloat16, (3,))")
    @test Array(half) == BFloat16[1, 2.5, 1] && Tensor(Array(half)) == half
    @test eltype(half .* 2.0) == BFloat16 && Float32.(half) == [1, 2.5, 1]
    values = randn(Float32, 1000)
    @test Array(BFloat16.(Tensor(values))) == BFloat16.(values)
    @test allunique(T.Calls._ELEMENT_TYPES) && length(T.Calls._ELEMENT_TYPES) > 16
    for type in filter(type -> type <: Number && type !== Bool, T.Calls._ELEMENT_TYPES)
        converted = type.(Tensor([1, 2, 4]))
        @test eltype(converted) == type && Array(converted) == [1, 2, 4] == Float32.(converted)
    end
    quantized = aten_quantize_per_tensor(Tensor(Float32[1, 2]), 0.5, 0, T.QInt8)
    @test eltype(quantized) == T.QInt8 && Float32.(quantized) == [1, 2]
end

"The gradient of `f` by central differences on arrays."
function numerical_gradient(f, array)
    moved(i, by) = setindex!(copy(array), array[i] + by, i)
    return [(f(moved(i, 1.0e-6)) - f(moved(i, -1.0e-6))) / 2.0e-6 for i in CartesianIndices(array)]
end

@testset "gradients flow" begin
    square = [2.0 0.3 0.5; 0.7 3.0 1.1; 0.2 1.3 4.0]
    weighted(x) = sum(x .* reshape(1:length(x), size(x)))
    for f in (
            a -> [a a; copy(a) 2a],
            a -> vcat(vec(a), reshape(a', :), a[[1, 1, 5]]),
            a -> permutedims(a)[3:-1:1, 2:3] .* reverse(sort(a; dims = 2))[:, 1],
            a -> mean(a; dims = 1) .+
                std(a; dims = 2) .* median(a) .+
                maximum(a) .* prod(a; dims = 1),
            a -> norm(a) * inv(a) + det(a) * triu(a) + tr(a) * (a \ a^2),
            a -> cumsum(a; dims = 2) .* dot(a, a) .* sum(abs2, a) .* first(findmax(a)),
            a -> sum(column .* column' for column in eachcol(a)),
            a -> clamp.(a, 0.4, 2.5).^1.5 .* (a .> 0.6) .+ log.(a),
            a -> (
                b = zero(a);
                b[2:3, :] = a[1:2, :];
                b[[1, 4]] .= sum(a);
                vec(b)[7:8] .= a[1:2];
                b
            ),
        )
        loss, back = pullback(a -> weighted(f(a)), square)
        @test loss ≈ weighted(f(square))
        @test only(back(1.0)) ≈ numerical_gradient(a -> weighted(f(a)), square) rtol = 1.0e-6
    end
    @test occursin("cannot keep the gradient", message(() -> nextfloat.(requires_grad!(Tensor(M)))))
end

@testset "backward! and pullback" begin
    weight = requires_grad!(Tensor(M))
    @test grad(weight) === nothing
    @test at_requires_grad(weight .* (rand.() .> 0.5) .+ randn.()) == 1
    backward!(sum(copy(weight)) + sum(copy(weight .* 1)) + sum(deepcopy(weight)))
    @test grad(weight) == fill(2, 2, 3)

    (product, total), back = no_grad() do
        pullback((a, b, n, unused) -> (a .* b .* n, sum(a)), weight, weight, 3, [1.0])
    end
    @test product isa Tensor && product == 3M.^2 && at_requires_grad(total) == 0
    @test back((ones(2, 3), 1)) == back((ones(2, 3), 1)) == (3M .+ 1, 3M, nothing, [0.0])
    @test_throws DimensionMismatch back((ones(3), 1))
    @test last(pullback(z -> abs2(z), 1.0 + 2im))(1) == (2 + 4im,)
end
