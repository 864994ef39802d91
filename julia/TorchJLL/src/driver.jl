# Asking NVIDIA's driver about the GPUs.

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
