failure_of(f) = try
    f()
catch failure
    sprint(showerror, failure)
end

@testset "libtorch's own, by name" begin
    t = Tensor([1.0 5; 4 2])
    @test T.operator("aten::add")(t, t; alpha = 2) == 3t
    @test T.operator("aten::add.Tensor")(t, 1) == t .+ 1
    @test T.operator("aten::max")(t, 1) == (Tensor([5.0, 4]), Tensor([1, 0]))
    @test eltype(T.operator("aten::ones")((2, 3); dtype = Int16, device = "cpu")) == Int16
    @test T.operator("aten::cat")([t, t]; dim = 1) == [t t]
    T.operator("aten::mul_")(vec(t), 2)
    @test t == [2 10; 8 4]
end

@testset "wrong calls" begin
    add, t = T.operator("aten::add.Tensor"), Tensor([1.0])
    @test occursin("alpha is a keyword", failure_of(() -> add(t, t, 2)))
    @test occursin("other is given twice", failure_of(() -> add(t, t; other = t)))
    @test occursin("needs its argument other", failure_of(() -> add(t)))
    @test occursin("has no argument beta", failure_of(() -> add(t, t; beta = 1)))
    @test occursin("other has to be a tensor", failure_of(() -> add(t, nothing)))
    @test occursin("--torch-version", failure_of(() -> T.operator("aten::absent")))
    @test occursin(r"to mine.*--operators", failure_of(() -> T.operator("mine::absent")))
    @test_throws ArgumentError T.operator("nms")
    @test_throws TorchError T.load_operators("absent.so")
    @test_throws TorchError T.load_operators(@__FILE__)
end
