# What programs have stored with earlier releases.
const RELEASED = joinpath(@__DIR__, "..", "..", "released")

stored_bytes(path...) = hex2bytes(join(readlines(joinpath(RELEASED, path...))))

function stored_file(release, name)
    path = joinpath(mktempdir(), name)
    write(path, stored_bytes(release, "$name.hex"))
    return path
end

NAME == "LibTorchCApi" &&
    @testset "what 0.2.0 serialized" begin
        # It was included from a tarball, and so is known as Main.LibTorchCApi.
        @eval Main const LibTorchCApi = T
        bytes = stored_bytes("0.2.0", "serialized.hex")
        saved = Base.invokelatest(deserialize, IOBuffer(bytes))
        @test Array(saved.weight) == Float32[1 2 3; 4 5 6] && at_requires_grad(saved.weight) == 1
        @test saved.same === saved.weight
        @test Array(saved.counts) == [1, -2]
        @test saved.window == [0.5, 1.5]
        @test (torchart_scalar_to_int(saved.scalar), ati_to_int(saved.value)) == (3, 7)
        @test (at_scalar_type(saved.half), aten_item(saved.half)) == (15, 1.5)
        @test at_defined(saved.undefined) == 0
    end

NAME == "LibTorchCApi" &&
    @testset "what 0.3.0 serialized" begin
        saved = deserialize(IOBuffer(stored_bytes("0.3.0", "serialized.hex")))
        @test saved.flat == vec(M) && saved.window == M
        @test saved.half == saved.halves == M
        @test eltype(saved.half) == eltype(saved.halves) == T.BFloat16
        @test saved.model(T.to!(Tensor([1 2]), T.BFloat16)) == [39 66]
        @test endswith(repr(saved.model), "12 parameters, BFloat16 on cpu)")
        @test saved.script(Tensor(Float32[1, 2])) == [2, 6]
    end

@testset "the models that 0.3.0 saved" begin
    model = load_model(stored_file("0.3.0", "model.pt2"))
    @test model(Tensor(Float32[1 2])) == [39 66]
    @test T.extra_files(model) == Dict("labels" => "cat dog")
    @test load_weights(stored_file("0.3.0", "weights.safetensors")) == T.state_dict(model)
    @test load_model(stored_file("0.3.0", "script.pt"))(Tensor(Float32[1, 2])) == [2, 6]
end

@testset "a run that 0.3.0 saved goes on" begin
    model, x = load_model(stored_file("0.3.0", "model.pt2")), Tensor(Float32[1 2])
    run = load_weights(stored_file("0.3.0", "run.pt"))
    optimizer = T.AdamW(Dict(name => tensor for (name, tensor) in parameters(model)))
    T.load_state_dict!(model, run["model"])
    T.load_state_dict!(optimizer, run["optimizer"])
    T.backward!(sum(model(x).^2))
    T.step!(optimizer)
    @test Array(model(x)) ≈ [32.402847 56.111176]
end
