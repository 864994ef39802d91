# try_device.jl cuda|cpu TASK
# Compares what the project's packages compute on each such device with the CPU's results.
# TASK is a TOML file with the checks of verifying/device_check.py.
using Torch_jll

const T = Base.identify_package("LibTorchCApi") === nothing ?
    include(joinpath(Torch_jll.artifact_dir, "share", "julia", "LibDoeyeCaml.jl")) :
    Base.require(Main, :LibTorchCApi)
const TASK = Base.parsed_toml(ARGS[2])
merge!(ENV, TASK["environment"])

function results_on(device, check)
    T.at_manual_seed(0)
    inputs = [T.aten__to_copy(T.aten_randn(shape); device) for shape in check["shapes"]]
    foreach(each -> T.requires_grad!(each, check["has_gradient"]), inputs)
    result = getfield(T, Symbol(check["function"]))(inputs...)
    check["has_gradient"] || return [Array(result)]
    T.backward!(T.aten_sum(T.aten_square(result)))
    return [Array(each) for each in (result, map(T.grad, inputs)...)]
end

"Why a device fails, or `nothing` if it does not."
function fault_of(device)
    for check in TASK["checks"]
        name = check["name"]
        actual = try
            results_on(device, check)
        catch failure
            return "$name fails on $device: $(sprint(showerror, failure))"
        end
        for (wanted, got) in zip(results_on("cpu", check), actual)
            difference = maximum(abs, got - wanted)
            difference <= TASK["tolerance"] * maximum(abs, wanted) ||
                return "$name on $device differs from the CPU's by $difference"
        end
    end
    return nothing
end

devices = ARGS[1] == "cuda" ? ["cuda:$(i - 1)" for i in 1:T.atc_cuda_device_count()] : ARGS[1:1]
isempty(devices) && error("libtorch finds no CUDA device, as the driver does not fit the build")
faults = map(fault_of, devices)
any(isnothing, faults) || error(first(faults))
foreach(fault -> fault === nothing || println("fault ", first(split(fault, '\n'))), faults)
agreeing = join(devices[isnothing.(faults)], ", ")
println(
    "on $agreeing, these agree with the CPU: ",
    join((each["name"] for each in TASK["checks"]), ", "),
)
