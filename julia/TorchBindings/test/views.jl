# Views that strides cannot express.
using .T: backward!, grad, requires_grad!

@testset "a reshape shares memory" begin
    t = Tensor(M)
    flat, turned = vec(t), reshape(t, 3, 2)
    aten_mul_(view(turned, :, 2), 10)
    @test t == [1 2 30; 4 50 60] && flat == [1, 4, 2, 50, 30, 60]
    asarray(t)[2, 1] = -4
    at_free(t)
    @test flat == [1, -4, 2, 50, 30, 60] && device(flat) == "cpu"
    view(vec(turned'), [6, 1])[2] = 7
    @test flat[1] == 7 == turned[1, 1]
end

@testset "it holds no copy" begin
    large = aten_zeros([1000, 1000])
    at_empty_cache(), GC.gc()
    before = torchart_memory_in_use(false)
    flat, rows = vec(large), view(large, 1000:-1:1, :)
    flat[2:3] .= 1
    aten_add_(aten_select(rows, 0, 998), 1)
    @test rows[[999, 998], 1:2] == [2 1; 1 0] && flat[[1, 2]] == [0, 2]
    @test torchart_memory_in_use(false) - before < 10^5
end

@testset "libtorch's functions" begin
    t = Tensor(M)
    flat = vec(t)
    aten_fill_(aten_mul_(flat, 2), 1)
    aten_add_out(Tensor([1.0, 2]), Tensor([1.0, 2]); out = aten_narrow(flat, 0, 1, 2))
    @test t == [1 4 1; 2 1 1]
    aten_neg_(aten_reshape(flat, [3, 2]))
    aten__foreach_add_([view(flat, 1:2:5), view(t, [2], :)], 5)
    @test t == [4 1 4; 3 4 4]

    means, variances = aten_zeros([3]), aten_ones([3])
    some = view(means, [1, 3])
    batch_norm(x, m, v) = aten_batch_norm(x, nothing, nothing, m, v, true, 1.0, 1.0e-5, false)
    batch_norm(Tensor(Float32[1 2 3; 3 4 5]), means, variances)
    @test some == [2, 4]
    some[1] = 9
    @test means == [9, 3, 4]
    batch_norm(Tensor(Float32[5 6; 7 8]), some, view(variances, [1, 3]))
    @test means == [6, 3, 7]

    z = Tensor(M .* (1 + im))
    aten_zero_(aten_imag(view(vec(z), 1:2)))
    view(adjoint(vec(z)), 1, 3:4) .= im
    @test z == [1 -im 3 + 3im; 4 -im 6 + 6im] && vec(z)'[1:1, [3, 5]] == [im 3 - 3im]
end

@testset "what no copy can stand for is refused" begin
    t = Tensor(M .* im)
    flat = vec(t)
    for f in (
            asarray,
            ati_tensor,
            torchart_to_dlpack,
            aten_requires_grad_,
            aten_view_as_real,
            x -> aten_resize_(x, [9]),
            x -> aten_unsqueeze_(x, 0),
            x -> aten_view_dtype(aten_real(x), UInt8),
            x -> aten_add_(aten_expand(view(x, 1:1), [2]), 1),
        )
        @test_throws Union{ArgumentError, TorchError} f(flat)
    end
    @test t == M .* im && size(flat) == (6,)
    aten_t_(t)
    @test occursin("size has since changed", message(() -> flat[1]))
end

@testset "threads fill their own columns" begin
    for fill_column! in (
            (r, j) -> r[:, j] .= j,
            (r, j) -> aten_fill_(aten_select(r, 1, j - 1), j),
            (r, j) -> aten_index_fill_(r, 1, Tensor([j - 1]), j),
        )
        t = Tensor(zeros(40, 50))
        r = reshape(t, 20, 100)
        fill_column!(r, 1)
        Threads.@threads for j in 1:100
            fill_column!(r, j)
        end
        @test t == reshape(repeat((1:100)', 20), 40, 50)
    end
end

@testset "a column costs the same however many there are" begin
    function cost(columns)
        r = reshape(aten_zeros([columns, 100]), 100, columns)
        return minimum(j -> @elapsed(r[:, j] .= r[:, j] .+ r[2, j]), 1:20)
    end
    @test cost(100_000) < 5 * cost(300)
end

@testset "gradients" begin
    w = requires_grad!(Tensor(M))
    b = zero(w)
    r = vec(b)
    b .= w
    backward!(sum(r.^2))
    @test grad(w) == 2M

    w = requires_grad!(Tensor(M))
    flat = vec(w)
    @test_throws TorchError flat .= 0
    @test_throws TorchError aten_zero_(flat)
    for step in 1:2
        backward!(sum(flat.^2))
        no_grad(() -> w .*= 2)
    end
    @test grad(w) == 6M && flat == 4 * vec(M)

    w = requires_grad!(Tensor(M))
    b = w .* 1
    aten_mul_(view(b, [2, 1], 2), view(w, [1, 2], 1))
    backward!(sum(b))
    @test grad(w) == [6 4 1; 3 1 1]

    own = requires_grad!(vec(Tensor(M)))
    backward!(sum(own.^2))
    @test grad(own) == 2 * vec(M)
end

@testset "reading under no_grad leaves nothing behind" begin
    w = requires_grad!(Tensor(M))
    flat = vec(w)
    function bytes_after(count)
        no_grad(() -> foreach(_ -> (aten_add_(w, 1); aten_sum(flat)), 1:count))
        GC.gc()
        return resident_bytes()
    end
    # The first rounds fill the collector's window.
    settled = maximum(bytes_after, (10_000, 10_000))
    @test bytes_after(10_000) - settled < 15.0e6 && flat == vec(M) .+ 30_000
end
