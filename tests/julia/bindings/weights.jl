using .T: PythonObject, save_weights

const GRID = Float32[0 1 2; 3 4 5]

@testset "the values in $file" for file in (
        "ordinary.pt",
        "protocol-5.pt",
        "before-1.6.pt",
        "compressed.pt",
    )
    saved = load_weights(model_file(file))
    @test all(saved["numpy"] .=== Any[0.5f0, 7, true, 0.25])
    @test saved["arrays"][1] == saved["arrays"][2] == GRID && saved["arrays"][3] isa PythonObject
    @test saved["settings"].class == "argparse.Namespace" &&
        saved["settings"].state["weight"] == GRID
    @test saved["milestones"] == Dict(3 => 2, 8 => 1)
    @test saved["plain"] ==
        (Set([1, 2]), [0x00, 0xff], "a\0b", "käfer 🐞", nothing, 1 + 2im, Dict((1, 2) => true))
    @test saved["torch"] == ((2, 3), T.BFloat16, "cuda:1", "2.13.0+cpu")
    @test saved["seeds"] == [2^33, -2^40, typemax(Int), big(2)^64 + 5]
    part, whole, expanded, none = saved["views"]
    whole[3] = -1
    @test part == [-1 5; 3 6; 4 7] && expanded == [0 0 0; 3 3 3] && size(none) == (0, 2)
    @test saved["parameter"] == GRID && at_requires_grad(saved["parameter"]) != 0
    @test all(each -> aten_to_dense(each) == GRID, saved["sparse"])
    @test aten_dequantize(saved["quantized"]) == GRID && saved["conjugate"] == -im * GRID
    @test repr(saved["path"]) == "PythonObject(pathlib.PurePosixPath)"
    @test saved["command"].arguments == ["code-has-run"] && !ispath("code-has-run")
end

@testset "every dtype" begin
    pickled, safe = load_weights(model_file("typed.pt")),
        load_weights(model_file("typed.safetensors"))
    @test safe isa Dict{String, Tensor} && keys(safe) == keys(pickled) && length(safe) == 19
    for (name, tensor) in safe
        wanted = name == "bool" ?
            GRID .!= 0 :
            name == "scalar" ? fill(2.5) : name == "empty" ? zeros(0, 3) : GRID
        @test eltype(tensor) === eltype(pickled[name])
        @test aten_to_dtype(tensor, ComplexF64) ==
            aten_to_dtype(pickled[name], ComplexF64) ==
            wanted
    end
    @test eltype(safe["uint16"]) === UInt16 && eltype(safe["float8_e5m2"]) === T.Float8_e5m2
    save_weights(model_file("julia-typed.pt"), safe)
    save_weights(model_file("julia-typed.safetensors"), pickled)
end

@testset "saving" begin
    grid, path = Tensor(GRID), model_file("julia-values.pt")
    saved = Dict(
        "tensors" => (grid, grid, aten_t(grid), GRID, aten_to_sparse(grid)),
        :numbers => Any[1, -2^40, big(2)^70, 0.5f0, 1 + 2im, true],
        "others" => (nothing, "a\0é", [0x00, 0xff], Set([1, 2]), Float16, [], ()),
        3 => (a = Dict((1, 2) => :b),),
    )
    save_weights(path, saved)
    @test load_weights(path)["others"] == saved["others"]

    itself = Any[]
    push!(itself, itself)
    for (name, value, words) in (
            ("julia-values.pt", Dict("a" => [grid, sin]), "[\"a\"][2]"),
            ("julia-values.pt", itself, "holds itself"),
            ("julia-values.pt", aten_to_dtype_layout(grid; device = "meta"), "no values"),
            ("julia-typed.safetensors", Dict("a" => grid, "epoch" => 3), "holds only tensors"),
        )
        before = (read(model_file(name)), readdir(modules))
        @test occursin(words, message(() -> save_weights(model_file(name), value)))
        @test (read(model_file(name)), readdir(modules)) == before
    end
    @test occursin("No such file", message(() -> save_weights(model_file("absent/a.pt"), grid)))
end

@testset "what is saved comes back as it was, and only in its place" begin
    folder, four_bits = mktempdir(), load_weights(model_file("four-bits.safetensors"))
    place(name) = joinpath(folder, name)
    withenv("HOME" => folder) do
        save_weights("~/a.pt", Dict("bias" => Float32[1, 2], "numbers" => [1, 2]))
        @test map(typeof, getindex.(Ref(load_weights("~/a.pt")), ["bias", "numbers"])) ==
            [Tensor, Vector{Int}]
    end
    save_weights(place("f4.safetensors"), four_bits)
    @test aten_view_dtype(load_weights(place("f4.safetensors"))["w"], UInt8) == GRID

    blob = place("0123abcd"^8)
    write(blob, "shared")
    symlink(blob, place("cached.pt"))
    symlink(place("a.pt"), place("latest.pt"))
    ended = run(`sleep 0.2`; wait = false)
    abandoned, alive = place(".torchart-$(getpid(ended))-1"), place(".torchart-$(getpid())-999")
    wait(ended)
    foreach(touch, (abandoned, alive))
    foreach(name -> save_weights(place(name), 7), ("cached.pt", "latest.pt"))
    @test read(blob, String) == "shared" &&
        load_weights(place("cached.pt")) == load_weights(place("a.pt")) == 7
    @test !ispath(abandoned) && ispath(alive)
end

@testset "a folder gives its main weights, or says what it has" begin
    folder = mktempdir()
    save(name, value) = save_weights(joinpath(folder, name), Dict("w" => [value]))
    save("net.bin", 1.0), save("training_args.bin", 2.0)
    @test load_weights(folder)["w"] == [1]
    save("adapter_model.safetensors", 3.0)
    @test occursin(
        "has adapter_model.safetensors and net.bin.",
        message(() -> load_weights(folder)),
    )
    save("pytorch_model.bin", 4.0)
    @test load_weights(folder)["w"] == [4]
end

@testset "a limit holds before the memory is spent" begin
    path, pickle = tempname(), "\x80\x02](" * ("G" * "\0"^8)^11_000_000 * "e."
    T.Files._write_archive(path, Pair{String, Tensor}["data.pkl" => T.Files._bytes_with(pickle)])
    allocated = @allocated said = message(() -> load_weights(path))
    @test occursin("10000000 values, the limit", said) && allocated < 2 * sizeof(pickle)
    @test_throws MethodError T.Files._reading(sqrt, path, "a fault of ours")
end

@testset "a full disk leaves the old file whole" for name in (
        "julia-values.pt",
        "julia-typed.safetensors",
    )
    before, limits, file_size = (read(model_file(name)), readdir(modules)), zeros(UInt64, 2), 1
    ccall(:signal, Ptr{Cvoid}, (Cint, Ptr{Cvoid}), 25, Ptr{Cvoid}(1)) # Ignore SIGXFSZ.
    ccall(:getrlimit, Cint, (Cint, Ptr{UInt64}), file_size, limits)
    ccall(:setrlimit, Cint, (Cint, Ptr{UInt64}), file_size, UInt64[100_000, limits[2]])
    said = message(() -> save_weights(model_file(name), Dict("w" => aten_ones([100_000]))))
    ccall(:setrlimit, Cint, (Cint, Ptr{UInt64}), file_size, limits)
    @test occursin(name, said) && (read(model_file(name)), readdir(modules)) == before
end

@testset "shards" begin
    wanted = Dict("layer.$i" => fill(i, 4, 8) for i in 0:4)
    @test load_weights(model_file("shards")) == load_weights(model_file("pickled-shards")) == wanted
    folder = cp(model_file("shards"), joinpath(mktempdir(), "copy"))
    index = joinpath(folder, "model.safetensors.index.json")
    text = read(index, String)
    write(index, '\ufeff' * replace(text, "\n" => "\r\n"))
    @test load_weights(index) == wanted
    for (change, words) in (
            ("\"model-0" => "\"../model-0", "outside"),
            ("00002-of" => "00009-of", "is missing"),
            ("layer.1" => "other", "where it is not"),
        )
        write(index, replace(text, change))
        @test occursin(words, message(() -> load_weights(folder)))
    end
end

@testset "kinds and damage" begin
    @test load_weights(model_file("whole-model.pt")).state["_parameters"]["weight"] isa Tensor
    @test load_weights(model_file("no-checksums.pt"))["w"] == GRID
    @test length(load_weights(model_file("w_for_aotinductor.pt"))["w"]) == 100_000
    path, whole = tempname(), read(model_file("w_for_aotinductor.pt"))
    safe = read(model_file("typed.safetensors"))
    @test length(load_weights((write(path, safe); path))) == 19
    header = text -> [reinterpret(UInt8, [sizeof(text)]); codeunits(text)]
    for (bytes, words) in (
            [whole[1:99_999]; zeros(UInt8, 65_536); whole[165_536:end]] =>
                "does not match its checksum",
            whole[1:(end ÷ 2)] => "lost its end",
            safe[1:(end - 1)] => "ends too early",
            [safe; 0x00] => "part of it unused",
            header("{\"a\":" * "["^100_000) => "deeper than 200",
            [reinterpret(UInt8, [100_000_001]); codeunits("{\"a\":1}")] => "more than 100 MB",
            "version https://git-lfs.github.com/spec/v1\n" => "git lfs pull",
            "<!DOCTYPE html>" => "not a file of PyTorch's",
            "" => "is empty",
            read(model_file("first-format.pt")) => "is a tar file",
        )
        write(path, bytes)
        @test occursin(words, message(() -> load_weights(path)))
    end
end
