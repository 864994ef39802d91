# Operands that are long, badly scaled or nearly singular. The residual or Float64 is the judge.
using LinearAlgebra, Statistics
using Random: MersenneTwister

@testset "least squares" begin
    years, heights = Float32.([ones(10) 1990:1999]), Float32.(5 .+ (0:9) ./ 2)
    @test Tensor(years) \ Tensor(heights) ≈ [-990, 0.5] rtol = 1.0e-6
    rng = MersenneTwister(1)
    for type in (Float32, Float64, ComplexF32), rows in (10, 100_000), scale in (1, 100, 1.0e9)
        a = randn(rng, type, rows, 3) .* type[1 / scale 1 scale]
        wanted = type[scale, 2, 3 / scale]
        fit = Tensor(a) \ (a * wanted)
        @test eltype(fit) === type && Array(fit) ./ wanted ≈ ones(3)
        b = a' * ones(type, rows)
        @test a' * widen.(Array(Tensor(a') \ b)) ./ b ≈ ones(3) rtol = 1.0e-3
    end
    for type in (Float32, Float64), rows in (5, 20_000)
        x = randn(rng, type, rows)
        @test Tensor([x 3x zero(x)]) \ 10x ≈ [1, 3, 0]
    end
end

@testset "nearly singular systems, of $type" for type in (Float32, Float64)
    hilbert = type[1 / (i + j - 1) for i in 1:5, j in 1:5]
    for a in (hilbert, hilbert .* type[1.0e-6, 1, 1.0e6, 1, 1], vcat(hilbert, hilbert))
        b = a * ones(type, 5)
        @test norm(a * Array(Tensor(a) \ b) - b) <= 20 * eps(type) * norm(a) * sqrt(5)
    end
    exact = big.(hilbert)
    @test inv(Tensor(hilbert)) ≈ inv(exact) rtol = 1.0e6 * eps(type)
    @test logdet(Tensor(hilbert)) ≈ logdet(exact) rtol = 1.0e5 * eps(type)
    @test normalize(Tensor(type[3, 4] .* nextfloat(zero(type), 1000))) ≈ [0.6, 0.8]
end

@testset "long sums" begin
    x = 1000 .+ rand(MersenneTwister(1), Float32, 3_000_000)
    exact, columns = Float64.(x), reshape(x, :, 3)
    for f in (sum, mean, norm, std, x -> dot(x, x), x -> cumsum(x)[end])
        @test f(Tensor(x))[] ≈ f(exact) rtol = 1.0e-5
    end
    for f in (x -> sum(x; dims = 1), x -> var(x; dims = 1), x -> diag(cov(x)))
        @test f(Tensor(columns)) ≈ f(Float64.(columns)) rtol = 1.0e-3
    end
    total = 1.0e9
    total += sum(Tensor(Float32[1, 2]))
    @test total[] === 1.0e9 + 3
    @test eltype(Tensor(x) ./ (norm(Tensor(x)) + 1.0e-8)) === Float32
end

@testset "infinite complex factors" begin
    z = ComplexF64[Inf + im, 2 + 3im]
    @test isequal(prod(Tensor(z))[], prod(z)) && isequal(Array(cumprod(Tensor(z))), cumprod(z))
end

@testset "a sparse tensor is converted too" begin
    sparse = to!(aten_to_sparse(Tensor(Float32[1 0; 0 2])), Float64)
    @test eltype(sparse) === Float64 && aten_to_dense(sparse) == [1 0; 0 2]
end
