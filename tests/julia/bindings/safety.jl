round_trip(value) = (buffer = IOBuffer(); serialize(buffer, value); deserialize(seekstart(buffer)))

@testset "$duplicate" for duplicate in (copy, deepcopy, round_trip)
    original = aten_requires_grad_(Tensor(M))
    twin = duplicate(original)
    no_grad(() -> aten_zero_(original))
    at_free(original)
    @test Array(twin) == M && at_requires_grad(twin) == 1 && aten_is_leaf(twin) == (duplicate !== copy)
    @test torchart_scalar_to_int(duplicate(Scalar(3))) == 3

    tensor = Tensor(M)
    value = duplicate(ati_tensor(tensor))
    aten_zero_(tensor)
    @test Array(ati_to_tensor(value)) == M

    model = load_model(model_file("affine.pt"))
    other = duplicate(model)
    no_grad(() -> aten_zero_(parameters(model)["layer.bias"]))
    atm_free(model)
    @test Array(other(Tensor([1.0, 1.0]))) == [13, 27]

    @test_throws ArgumentError duplicate(ato_sgd(0.1, 0.0, 0.0, 0.0, false))
    generator = torchart_generator_new("cpu", 1)
    if duplicate === round_trip
        @test_throws ArgumentError duplicate(generator)
    else
        draw(generator) = Array(aten_rand_generator([2]; generator))
        @test draw(duplicate(generator)) == draw(generator)
    end
end

@testset "$duplicate keeps a structure" for duplicate in (deepcopy, round_trip)
    tensor = Tensor(M)
    twin = duplicate((a=tensor, b=[tensor], window=asarray(tensor)))
    aten_zero_(tensor)
    @test twin.a === twin.b[1] && Array(twin.a) == twin.window == M
end

@testset "the caller's buffers" begin
    @test Array(T.Calls._blob([1.0, 2.0], [2], [1], -1)) == [1, 2]
    isdefined(T, :at_from_blob) && @test Array(at_from_blob([1.0, 2.0], [2], [1], -1)) == [1, 2]
    @test_throws DimensionMismatch torchart_tensor_over([1.0, 2.0], [2], [2], Float64)
    @test_throws ArgumentError torchart_tensor_over([1.0, 2.0], [2], [1], Float32)
    @test Array(at_tensor_of_data([1.0, 2.0], [2], 8, Float64)) == [1, 2]
    @test_throws DimensionMismatch at_tensor_of_data([1.0, 2.0], [200], 8, Float64)
    @test_throws ArgumentError at_tensor_of_data([1.0, 2.0], [2], 8, Int64)
    @test_throws DimensionMismatch at_copy_data(Tensor(M), zeros(2), 6, 8)
    @test_throws ArgumentError at_copy_data(Tensor(M), zeros(Float32, 12), 6, 8)
    @test_throws DimensionMismatch at_shape(Tensor(M), Cint[0])
    @test_throws ArgumentError at_shape(Tensor(M), [0, 0])
    @test_throws DimensionMismatch get_last_error(UInt8[0])
    @test_throws ArgumentError torchart_free([1])
    @test_throws MethodError at_dim(Scalar(1))
end
