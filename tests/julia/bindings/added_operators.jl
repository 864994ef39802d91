# Run in a project that `torchart install` has given torchvision and the guide's operator.
using LibTorchCApi, Libdl, Test
using LibTorchCApi: backward!, grad, load_operators, operator, requires_grad!

expected = load_weights("expected.pt")

@testset "torchvision" begin
    @test !any(path -> occursin("python", basename(path)), dllist())
    nms = operator("torchvision::nms")
    @test nms(expected["boxes"], expected["scores"]; iou_threshold = 0.3) == expected["kept"]

    image = requires_grad!(expected["image"])
    pooled = operator("torchvision::roi_align")(image, expected["regions"], 0.5, 3, 3, -1, false)
    @test pooled ≈ expected["pooled"]
    # torchvision has its derivatives in Python.
    @test_throws "cannot flow through torchvision::roi_align" backward!(sum(pooled))
    @test load_model("pooling.pt2")(image, expected["regions"]) ≈ expected["pooled"]

    _, (found,) = no_grad(() -> load_model("detector.pt")([image[1, :, :, :]]))
    @test length(found["labels"]) > 10 && found["labels"] == expected["found"]["labels"]
    @test all(name -> found[name] ≈ expected["found"][name], ("boxes", "scores"))
end

@testset "an own operator" begin
    blend, a, b = operator("mine::blend"), Tensor([0.0, 4.0]), Tensor([4.0, 0.0])
    @test blend(a, b) == [2, 2] && blend(a, b, 1) == b && blend(a; b, weight = 0.25) == [1, 3]
    backward!(sum(blend(requires_grad!(a), b)))
    @test grad(a) == [0.5, 0.5]
    @test occursin("float weight=0.5", sprint(show, MIME"text/plain"(), blend))
end

@testset "a library is never registered twice" begin
    library = only(filter(path -> occursin("libmine_operators", path), dllist()))
    @test load_operators(library) == []
    @test_throws TorchError load_operators(cp(library, "copy.so"; force = true))
end
