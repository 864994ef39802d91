@testset "copies" begin
    for sizes in ((), (0, 3), (5,), (1, 9), (37, 70), (300, 3), (3, 1, 17, 9), (2, 3, 4, 5, 6)), type in (UInt8, Float16, Float32, Int64, ComplexF64)
        array = reshape(type[i % 251 for i in 1:prod(sizes)], sizes)
        tensor = Tensor(array)
        @test aten_is_contiguous(tensor) && aten_equal(tensor, Tensor(array; copy=false))
        @test Array(tensor) == array == asarray(tensor)
    end
    @test Array(aten_t(Tensor(M))) == M'
    @test Array(Tensor([1.0im 2])') == [1im 2]'
    @test Array(aten_expand(Tensor([1, 2]), [2, 2])) == [1 2; 1 2]
    @test_throws TorchError Array(aten_to_sparse(Tensor(M)))

    large = rand(Float32, 1000, 1000)
    tensor = Tensor(large)
    Array(tensor)
    @test @allocated(Tensor(large)) < sizeof(large) / 20
    @test @allocated(Array(tensor)) < 1.05sizeof(large)
end

@testset "shared memory" begin
    array = copy(M)
    tensor = Tensor(array; copy=false)
    aten_mul_(tensor, 2)
    array[2, 1] = -1
    @test array == Array(tensor) == [2 4 6; -1 10 12]
    @test Array(Tensor(view(M, :, 1:2:3); copy=false)) == M[:, 1:2:3]
    @test Array(Tensor(M'; copy=false)) == M'
    @test_throws ArgumentError Tensor(1:3; copy=false)

    tensor = Tensor(M)
    window = asarray(tensor)
    window[1, 2] = 20
    @test tensor[1, 2] == 20
    @test_throws BoundsError window[3, 1]
    @test_throws TorchError aten_resize_(tensor, [1000, 1000])

    # Each outlives what it was made from.
    sliced = (() -> view(Tensor(fill(7.0, 10^6); copy=false), 1:10^6))()
    viewed = (() -> asarray(Tensor(fill(8.0, 10^6))))()
    for _ in 1:30
        Tensor(zeros(10^6))
    end
    GC.gc()
    @test all(==(7), Array(sliced)) && all(==(8), viewed)
end

@testset "DLPack" begin
    tensor = aten_t(Tensor(M))
    twin = torchart_from_dlpack(torchart_to_dlpack(tensor))
    tensor[3, 1] = 0
    at_free(tensor)
    @test Array(twin) == [1 4; 2 5; 0 6]
end
