@testset "the C functions" begin
    symbols = [Symbol(found[1]) for found in eachmatch(r"TORCHART_API int (\w+)", read(header, String))]
    @test length(symbols) > 4000
    @test all(symbol -> isdefined(T, symbol), symbols)
    @test occursin("add.Tensor(Tensor self, Tensor other", only(values(Docs.meta(T.Calls)[Docs.Binding(T, :aten_add_Tensor)].docs)).text[1])

    for array in (M, fill(7), Float32[1, 2], reshape(1:24, 2, 3, 4), [true false], [1 + 2.0im], M')
        @test Array(Tensor(array)) == array
    end
    m = Tensor(M)
    @test (size(m), eltype(m), repr(m)) == ((2, 3), Float64, "Tensor(Float64, (2, 3))")
    @test T.at_double_value_at_indexes(m, [1, 0]) == 4

    @test Array(T.aten_add_Tensor(m, m; alpha=2)) == 3M
    @test Array(T.atg_matmul(m, T.atg_t(m))) == M * M'
    @test Array(T.aten_clamp(m, nothing, 2)) == min.(M, 2)
    @test Array(T.aten_sum_dim_IntList(m, nothing; dtype=Float32)) == fill(21.0f0)
    @test Array(T.aten_max_pool2d(T.aten_unsqueeze(m, 0), 2)) == fill(5.0, 1, 1, 1)
    @test Array(T.aten_div_Tensor_mode(m, Tensor([2.0]); rounding_mode="floor")) == fld.(M, 2)
    @test Array(T.aten_index_Tensor(m, [nothing, Tensor([2])])) == M[:, 3:3]
    @test Array.(T.aten_max_dim(m, 0)) == ([4, 5, 6], [1, 1, 1])
    @test Array.(T.aten__foreach_mul_ScalarList([m, m], [2, 0.5])) == [2M, M / 2]
    @test length(T.atg_unbind(Tensor(1:5000), 0)) == 5000
    @test length(T.atg_chunk(m, 3, 1)) == 3
    @test T.aten_item(Tensor(fill(2^62 + 1))) === 2^62 + 1
    @test T.aten_equal(m, m) === true
    draw() = Array(T.aten_rand_generator([2]; generator=T.torchart_generator_new("cpu", 1)))
    @test draw() == draw()

    x = T.aten_requires_grad_(Tensor([3.0]))
    @test Array.(T.at_run_backward([T.aten_square(x)], [x], false, false)) == [[6.0]]
    path = tempname()
    T.at_save_multi([m, x], ["m", "x"], path)
    @test Array.(T.at_load_multi(["x", "m"], path)) == [[3.0], M]
    @test_throws DimensionMismatch T.at_save_multi([m], ["m", "x"], path)
    @test T.ati_to_int.(T.ati_to_tuple(T.ati_tuple([T.ati_int(1), T.ati_int(2)]), 2)) == [1, 2]
    seen = Dict()
    T.at_load_callback(joinpath(modules, "affine.pt"), (name, tensor) -> seen[name] = Array(tensor))
    @test seen["layer.bias"] == [10, 20]
    if isdefined(T, :ati_generic_dict)
        dict = T.ati_generic_dict([T.ati_string("k"), T.ati_bool_list([true, false])])
        key, value = T.ati_to_generic_dict(dict, 1)
        @test (T.ati_to_string(key), T.ati_length(value)) == ("k", 2)
    end

    failure = try T.aten_mm(m, m) catch error error end
    @test failure isa TorchError && startswith(failure.message, "aten_mm: mat1 and mat2 shapes")
    @test_throws TorchError T.atg_align_tensors([m])

    freed = Tensor(M)
    T.at_free(freed)
    T.at_free(freed)
    @test_throws TorchError T.at_dim(freed)

    # 4 GB pass through; without finalizers they would stay.
    @test growth(() -> (T.aten_ones([10_000_000]); GC.gc(false)), 100) < 1e9

    # Temporaries have to outlive the call, while another thread collects all the time.
    collecting = Threads.Atomic{Bool}(true)
    collector = Threads.@spawn while collecting[]
        GC.gc(false)
        sleep(0.001)
    end
    @test all(n -> T.aten_item(T.aten_sum(T.aten_cat([Tensor(fill(1.0, n)) for _ in 1:20]))) == 20n, 1:500)
    collecting[] = false
    wait(collector)
end
