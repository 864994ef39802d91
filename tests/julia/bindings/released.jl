# What a program for torchart 0.2.0 relies on, and what it may have stored.
const RELEASED = joinpath(@__DIR__, "..", "..", "released", "0.2.0")

@testset "every name is still exported" begin
    sections = eachmatch(r"\[(.*)\]([^[]*)", read(joinpath(RELEASED, "exported-names.txt"), String))
    wanted = [
        Symbol(name)
        for found in sections
        if NAME in split(found[1])
        for name in split(found[2])
    ]
    @test length(wanted) > 4000
    @test filter(name -> !Base.isexported(T, name), wanted) == []
end

NAME == "LibTorchCApi" &&
    @testset "serialized values" begin
        # It was included from a tarball, and so is known as Main.LibTorchCApi.
        @eval Main const LibTorchCApi = T
        bytes = hex2bytes(join(readlines(joinpath(RELEASED, "serialized.hex"))))
        saved = Base.invokelatest(deserialize, IOBuffer(bytes))
        @test Array(saved.weight) == Float32[1 2 3; 4 5 6] && at_requires_grad(saved.weight) == 1
        @test saved.same === saved.weight
        @test Array(saved.counts) == [1, -2]
        @test saved.window == [0.5, 1.5]
        @test (torchart_scalar_to_int(saved.scalar), ati_to_int(saved.value)) == (3, 7)
        @test (at_scalar_type(saved.half), aten_item(saved.half)) == (15, 1.5)
        @test at_defined(saved.undefined) == 0
    end
