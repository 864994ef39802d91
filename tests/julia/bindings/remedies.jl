# What tests/support/pytorch/remedies.py has saved is refused with a remedy, and then runs.
const MENDED = load_weights(model_file("remedies.pt"))

function runs(file)
    inputs, wanted = MENDED[first(splitext(file))]
    model = load_model(model_file(file))
    output = inputs isa Tuple ? model(inputs...) : model(; (Symbol(k) => v for (k, v) in inputs)...)
    return isapprox(output, wanted; rtol = 1.0e-5)
end

refusal(file) = message(() -> load_model(model_file(file)))

@testset "$name" for (name, remedy) in (
        "experts" => "batched_mm",
        "int8" => "run_decompositions()",
        "pt2e" => "Decompose",
    )
    @test occursin(remedy, refusal("$name.pt2"))
    @test runs("$name-mended.pt2")
end

@test runs("cached.pt2")

@testset "the engine for quantized models" begin
    @test occursin("It has: ", message(() -> torchart_set_quantized_engine("other")))
    torchart_set_quantized_engine("qnnpack")
    @test runs("qnnpack.pt")
end

@testset "a class of an extension, which is loaded only once" begin
    @test occursin(r"class mine.Scale.*--operators", refusal("class.pt"))
    @test T.load_operators(model_file("libmine.so")) == ["mine::twice"]
    @test runs("class.pt")
    again = cp(model_file("libmine.so"), model_file("libagain.so"); force = true)
    @test occursin(r"would end Julia.*namespace mine", message(() -> T.load_operators(again)))
end
