# Trains a small network and runs a TorchScript module, through the bindings in an artifact.
#
#   julia example.jl ARTIFACT_FOLDER MODULE.pt
artifact, module_file = ARGS

# As a package on the load path, the bindings are compiled once and then load quickly.
push!(LOAD_PATH, joinpath(artifact, "share", "julia"))
using LibDoeyeCaml
const T = LibDoeyeCaml

T.at_manual_seed(0)
parameter(sizes...) = T.aten_requires_grad_(T.aten_randn(sizes; dtype=Float64))
w1, b1, w2, b2 = parameter(8, 2), parameter(8), parameter(1, 8), parameter(1)
network(x) = T.aten_linear(T.aten_tanh(T.aten_linear(x, w1, b1)), w2, b2)

# Exclusive or, one sample per row.
inputs = Tensor(Float64[0 0; 0 1; 1 0; 1 1])
targets = Tensor(reshape(Float64[0, 1, 1, 0], 4, 1))

optimizer = T.ato_adam(0.05, 0.9, 0.999, 0.0)
T.ato_add_parameters(optimizer, [w1, b1, w2, b2])
for step in 1:300
    T.ato_zero_grad(optimizer)
    T.at_backward(T.aten_mse_loss(network(inputs), targets), false, false)
    T.ato_step(optimizer)
end
println("xor: ", round.(Int, vec(Array(network(inputs)))))

script = T.atm_load(module_file)
println("module: ", Array(T.atm_forward(script, [Tensor([1.0, 1.0])])))
