# Compares three sentences with MiniLM, and fine-tunes it to pull the first and the third together.
# Run it where export.py has saved its files, in a project that `torchart install` has set up.
using LibTorchCApi
using LibTorchCApi: SGD, backward!, step!, zero_grad!

model, inputs = load_model("minilm.pt2"), load_weights("minilm-inputs.pt")
function similarities()
    vectors = model(inputs...)
    return vectors * vectors'
end
println("before: ", round.(Array(no_grad(similarities))[1, :]; digits=2))

optimizer = SGD(model; lr=0.002)
for step in 1:5
    zero_grad!(optimizer)
    backward!(1 - view(similarities(), 1, 3))
    step!(optimizer)
end
println("after: ", round.(Array(no_grad(similarities))[1, :]; digits=2))
save_model("tuned.pt2", model)
