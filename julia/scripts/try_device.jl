# try_device.jl cuda|cpu
# Compares what the project's packages compute on each such device with the CPU's results.
# verifying/device_check.py makes the same comparisons with no Julia.
using Torch_jll

const T = Base.identify_package("LibTorchCApi") === nothing ?
    include(joinpath(Torch_jll.artifact_dir, "share", "julia", "LibDoeyeCaml.jl")) :
    Base.require(Main, :LibTorchCApi)
# cuDNN may round Float32 operands to ten bits.
const TOLERANCE = 1.0e-2
# A kernel from the cache would not show that NVRTC works.
ENV["USE_PYTORCH_KERNEL_CACHE"] = "0"

random(sizes...) = T.aten_randn(collect(sizes))

function convolution(image, kernel)
    output = T.aten_conv2d(T.requires_grad!(image), T.requires_grad!(kernel); padding = 1)
    T.backward!(T.aten_sum(T.aten_square(output)))
    return output, T.grad(image), T.grad(kernel)
end

T.at_manual_seed(0)
const CHECKS = [
    ("a matrix product", T.aten_matmul, [random(64, 96), random(96, 32)]),
    ("a convolution with its gradient", convolution, [random(4, 8, 16, 16), random(16, 8, 3, 3)]),
    (
        "a linear solve",
        T.aten_linalg_solve,
        [T.aten_add(random(64, 64), T.aten_eye(64); alpha = 32), random(64, 4)],
    ),
    ("an FFT", T.aten_fft_fft, [random(8, 256)]),
    ("a kernel that is compiled at run time", T.aten_special_i1, [random(256)]),
]

function results_on(device, compute, operands)
    results = compute((T.aten__to_copy(each; device) for each in operands)...)
    return [Array(each) for each in (results isa Tuple ? results : (results,))]
end

"Why a device fails, or `nothing` if it does not."
function fault_of(device)
    for (name, compute, operands) in CHECKS
        actual = try
            results_on(device, compute, operands)
        catch failure
            return "$name fails on $device: $(sprint(showerror, failure))"
        end
        for (wanted, got) in zip(results_on("cpu", compute, operands), actual)
            difference = maximum(abs, got - wanted)
            difference <= TOLERANCE * maximum(abs, wanted) ||
                return "$name on $device differs from the CPU's by $difference"
        end
    end
    return nothing
end

devices = ARGS == ["cuda"] ? ["cuda:$(i - 1)" for i in 1:T.atc_cuda_device_count()] : ARGS
isempty(devices) && error("libtorch finds no CUDA device, as the driver does not fit the build")
faults = map(fault_of, devices)
any(isnothing, faults) || error(first(faults))
foreach(fault -> fault === nothing || println("fault ", first(split(fault, '\n'))), faults)
agreeing = join(devices[isnothing.(faults)], ", ")
println("on $agreeing, these agree with the CPU: ", join(first.(CHECKS), ", "))
