struct Driver
    version::VersionNumber  # The newest CUDA that it supports.
    gpus::Vector{Int}       # Compute capabilities, as 86 for 8.6.
end

const CAPABILITY_MAJOR, CAPABILITY_MINOR = 75, 76

"NVIDIA's driver and its GPUs, or `nothing` if there are none that work."
function find_driver()
    library = dlopen(Sys.iswindows() ? "nvcuda" : "libcuda.so.1"; throw_error=false)
    library === nothing && return nothing
    names = (:cuInit, :cuDriverGetVersion, :cuDeviceGetCount, :cuDeviceGet, :cuDeviceGetAttribute)
    functions = map(name -> dlsym(library, name; throw_error=false), names)
    any(isnothing, functions) && return nothing
    init, get_version, get_count, get_device, get_attribute = functions

    version, count, device, value = Ref{Cint}(0), Ref{Cint}(0), Ref{Cint}(0), Ref{Cint}(0)
    ccall(init, Cint, (Cuint,), 0) == 0 || return nothing
    ccall(get_version, Cint, (Ref{Cint},), version) == 0 || return nothing
    ccall(get_count, Cint, (Ref{Cint},), count) == 0 || return nothing
    attribute(number) = ccall(get_attribute, Cint, (Ref{Cint}, Cint, Cint), value, number, device[]) == 0 ? value[] : 0
    gpus = Int[]
    for index in 0:count[]-1
        if ccall(get_device, Cint, (Ref{Cint}, Cint), device, index) == 0
            push!(gpus, 10 * attribute(CAPABILITY_MAJOR) + attribute(CAPABILITY_MINOR))
        end
    end
    return isempty(gpus) ? nothing : Driver(VersionNumber(version[] ÷ 1000, version[] % 1000 ÷ 10), gpus)
end

# PyTorch's rule for Jetson, whose GPUs share no binary code with the others of their major version.
const JETSONS, THOR = (53, 62, 72, 87, 101), (101, 110)
const UNIFIED_JETSONS, UNIFIED_SINCE = (72, 87), v"13.2"

function can_run(driver::Driver, build::Build, gpu::Int)
    is_current = driver.version >= build.cuda
    # From CUDA 11 on, a driver runs all of its major version's binaries, but not their PTX.
    is_current || (build.cuda.major >= 11 && driver.version.major == build.cuda.major) || return false
    return any(build.gpu_architectures) do code
        kind, digits, variant = match(r"(sm|compute)_(\d+)(\w?)", code).captures
        number = parse(Int, digits)
        kind == "compute" && !is_current && return false
        (number == gpu || minmax(number, gpu) == THOR) && return true
        (variant == "a" || number > gpu) && return false
        kind == "compute" && isempty(variant) && return true
        is_unified = gpu in UNIFIED_JETSONS && build.cuda >= UNIFIED_SINCE
        return number ÷ 10 == gpu ÷ 10 && !(number in JETSONS) && (is_unified || !(gpu in JETSONS))
    end
end

gpus_served(driver::Driver, build::Build) = count(gpu -> can_run(driver, build, gpu), driver.gpus)
