# Julia's factorizations of arrays judge the values, and finite differences the gradients.
using Random: MersenneTwister

isdefined(@__MODULE__, :judge_derivatives) || include("finite_differences.jl")

# A vector's sign is free, so each of these is the same for either.
const FACTORIZATIONS = split(
    """
    F = cholesky(Symmetric(a * a' + I)); F.L .+ 0, F.U .+ 0, F \\ b, logdet(F), det(F), inv(F)
    L, U = cholesky(Symmetric(a' * a + 2I, :L)); L \\ (U * a' * b)
    Q, R = qr(a); Q * R, Q[:, 1] .^ 2, abs.(R), qr(a * a' + I) \\ b
    U, S, V = svd(a); S, U * Diagonal(S .^ 2) * V', U .^ 2, svd(a) \\ b
    values, vectors = eigen(Symmetric(a * a' + Diagonal(b))); values, vectors .^ 2
    F = eigen(a[1:2, 1:2] + [3 1; 0 -2]); F.values, F.vectors .^ 2
    F = eigen(a[1:2, 1:2] + [0 4; -4 0]); F.values, abs2.(F.vectors), eigvals(a' * a)
    """,
    '\n';
    keepempty = false,
)

@testset "$source" for source in FACTORIZATIONS, sizes in ((3, 3), (4, 2), (2, 3))
    f, rng = eval(Meta.parse("(a, b) -> begin $source end")), MersenneTwister(1)
    a, b = rand(rng, sizes...), rand(rng, sizes[1])
    ours, julias = Base.invokelatest(f, Tensor(a), Tensor(b)), Base.invokelatest(f, a, b)
    @test ours isa Tuple ? all(map(≈, ours, julias)) : ours ≈ julias
    @test judge_derivatives((a, b) -> summed(Base.invokelatest(f, a, b)), a, b, rng) == (:right, "")
end

@testset "a matrix that only happens to be symmetric" begin
    loss(a, _) = summed(eigen(a).vectors.^2)
    @test judge_derivatives(loss, [2.0 1; 1 3], [1.0], MersenneTwister(1)) == (:right, "")
end

@testset "what cannot be factorized" begin
    @test_throws PosDefException cholesky(Tensor([1.0 2; 2 1]))
    @test_throws PosDefException cholesky(Tensor([2.0 1; 0 2]))
    @test !issuccess(cholesky(Tensor([1.0 2; 2 1]); check = false))
    @test_throws ArgumentError eigen(Tensor([NaN 0; 0 1]))
    @test occursin("only read", message(() -> Symmetric(Tensor([1 2; 3 4])) .= 0))
    @test occursin("only read", message(() -> vec(Diagonal(Tensor([1, 2])))[2] = 1))
end

@testset "the Q of a tall matrix is square" begin
    Q = qr(Tensor(M')).Q
    @test size(Q) == (3, 3) &&
        size(Matrix(Q)) == (3, 2) &&
        abs.(Q' * [1, 0, 2]) ≈ abs.(qr(M').Q' * [1, 0, 2])
    @test occursin("Write Q[:, 1:2]", message(() -> qr(T.requires_grad!(Tensor(M'))).Q'))
end
