# Training on the stand-in for a GPU, with a step that takes four fifths of its memory.
# Each hand-written step needs a full collection, so TORCHART_CASES says how many of those to take.
using .T: backward!, requires_grad!, step!, zero_grad!

ask(name, arguments...) = T.operator("second::$name")(arguments...)

"The most that a step holds, when each tensor is freed as soon as Python would free it."
function peak_of(step)
    ask("limit", 0, 2^34)
    step(GC.gc), GC.gc(), ask("take_peak", 0), step(GC.gc)
    return ask("take_peak", 0)
end

function hand_written()
    weights = [requires_grad!(aten_randn([32, 32]; device = "second:0")) for _ in 1:4]
    x = aten_randn([256, 32]; device = "second:0")
    function forward(tidy)
        y = x
        for weight in weights
            y = y * weight
            tidy()
            y = aten_tanh(y)
            tidy()
        end
        return sum(y)
    end
    return weights, forward
end

function exported()
    model = load_model(model_file("chain.pt2"); device = "second:0")
    x = requires_grad!(aten_randn([256, 4]; device = "second:0"))
    return [x], tidy -> sum(model(x))
end

@testset "$make" for (make, steps) in (
        exported => 1000,
        hand_written => parse(Int, get(ENV, "TORCHART_CASES", "50")),
    )
    trained, forward = make()
    optimizer, losses = T.Adam(trained), Float32[]
    function step(tidy = () -> nothing)
        zero_grad!(optimizer)
        loss = forward(tidy)
        tidy()
        backward!(loss)
        step!(optimizer)
        push!(losses, loss[])
        return nothing
    end
    ask("limit", 0, peak_of(step) * 5 ÷ 4)
    # The limit of a real device does not change, so the bindings ask for it only now and then.
    sleep(0.1)
    foreach(_ -> step(), 1:steps)
    @test losses[end] < losses[1]
    ask("limit", 0, 2^34)
end

@testset "garbage stays within what the device can still give" begin
    GC.gc(), ask("limit", 0, ask("in_use", 0) + 2^22), ask("take_peak", 0), sleep(0.1)
    before, x = ask("in_use", 0), aten_zeros([2^14]; device = "second:0")
    T.Calls._free_all_garbage()
    foreach(_ -> x .+ 1, 1:500)
    @test ask("take_peak", 0) - before < 2^21
end
