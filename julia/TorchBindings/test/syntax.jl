# Each expression has to give for tensors what it gives for arrays.
plain(value) = value isa Tensor ? (ndims(value) == 0 ? value[] : Array(value)) : value

@testset "arithmetic" begin
    v, row = [10.0, 20], [1.0 2 4]
    for f in ((m, v, row) -> m + m - -m, (m, v, row) -> m * m', (m, v, row) -> m' * v, (m, v, row) -> v * row,
              (m, v, row) -> 2m / 4, (m, v, row) -> m .* v .+ row ./ 2, (m, v, row) -> @.(1 - tanh(m)^2 + exp(-m) * sqrt(m)),
              (m, v, row) -> max.(m, 3) .^ 0.5, (m, v, row) -> ifelse.(m .> 2, m, 0), (m, v, row) -> clamp.(m, 2, 5),
              (m, v, row) -> m .+ [1, 2], (m, v, row) -> [1.0 2] * m, (m, v, row) -> sum(abs2.(m)), (m, v, row) -> sum(m; dims=2),
              (m, v, row) -> (c = copy(m); c .= c .* v; c[:, 2] .= 0; c[1, :] .+= 1; c))
        @test plain(f(Tensor(M), Tensor(v), Tensor(row))) ≈ f(M, v, row)
    end
    @test eltype(Tensor(Float32[1]) .* 0.5) == Float32
    @test_throws DimensionMismatch Tensor(M) + Tensor(row)
    @test occursin("cannot be broadcast", message(() -> string.(Tensor(M))))

    x = aten_requires_grad_(Tensor([1.0, 2.0]))
    at_backward(sum(x[2:end] .^ 3 .+ x), false, false)
    @test Array(atg_grad(x)) == [1, 25]
end

@testset "indexing" begin
    cube = reshape(collect(1.0:24), 2, 3, 4)
    for indexes in ((2, 3, 4), (7,), (:,), (3:9,), (1, :, 2), (:, 2:3, 4:-1:1), ([2, 1], 1, [1, 4]), (cube .> 20,),
                    (:, [true, false, true], 1), (1:0, :, 1), (CartesianIndex(1, 2, 3),), (1, 2, 3, 1))
        tensor, array = Tensor(cube), copy(cube)
        @test plain(tensor[indexes...]) == array[indexes...]
        tensor[indexes...] = array[indexes...] = -array[indexes...]
        @test Array(tensor) == array
    end
    tensor = Tensor(M)
    @test (length(tensor), size(tensor, 2), size(tensor, 3), tensor[end, end], tensor[end]) == (6, 3, 1, 6, 6)
    @test_throws BoundsError tensor[0, 1]
    @test_throws BoundsError tensor[1, 4]
    aten_zero_(tensor[1, :])
    aten_zero_(view(tensor, 2, :))
    @test Array(tensor) == [1 2 3; 0 0 0]
end

@testset "display" begin
    shown(tensor) = sprint(show, MIME"text/plain"(), tensor; context=:limit => true)
    @test shown(Tensor(M)) == "Tensor(Float64, (2, 3)):\n 1.0  2.0  3.0\n 4.0  5.0  6.0"
    @test endswith(shown(aten_requires_grad_(Tensor(fill(2.5)))), "requires gradients:\n2.5")
    @test length(shown(aten_ones([1000, 1000]))) < 3000
    @test shown(at_new_tensor()) == "Tensor(undefined)"
    @test shown(aten_to_sparse(Tensor(M))) == "Tensor(Float64, (2, 3))"
end

@testset "overloads" begin
    m = Tensor(M)
    @test Array(aten_add(m, m; alpha=2)) == 3M
    @test Array(aten_add(m, 1)) == M .+ 1
    @test Array(aten_softmax(m, 1)) ≈ exp.(M) ./ sum(exp.(M); dims=2)
    @test aten_sum(m)[] == 21 && Array(aten_sum(m, [0])) == Array(aten_sum(m, 0)) == [5, 7, 9]
    @test Array.(aten_max(m, 0)) == ([4, 5, 6], [1, 1, 1]) && Array(aten_max(m, -m)) == M
    @test Array(aten_div(m, 2; rounding_mode="floor")) == fld.(M, 2)
    @test eltype(aten_to(m, Float32)) == Float32
    @test occursin("aten_add_Tensor", message(() -> aten_add(m, "1")))
end
