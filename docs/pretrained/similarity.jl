# Compares three sentences with MiniLM, and fine-tunes it to pull the first and the third together.
# Run it where export.py has saved its files, in a project that `torchart install` has set up.
using LibTorchCApi

model, inputs = load_model("minilm.pt"), load_weights("minilm-inputs.pt")
function similarities()
    vectors = model(inputs...)
    return vectors * vectors'
end
println("before: ", round.(Array(no_grad(similarities))[1, :]; digits=2))

optimizer = ato_sgd(0.002, 0.0, 0.0, 0.0, false)
ato_add_parameters(optimizer, values(parameters(model)))
for step in 1:5
    ato_zero_grad(optimizer)
    at_backward(1 - view(similarities(), 1, 3), false, false)
    ato_step(optimizer)
end
println("after: ", round.(Array(no_grad(similarities))[1, :]; digits=2))
save_model("tuned.pt", model)
