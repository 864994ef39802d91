# What CUDA.jl's JLLs have chosen. This file also runs by itself, in a second Julia.

"Why a cuDNN cannot serve a libtorch that was built with `needed`, on these GPUs. Empty if it can."
function cudnn_misfit(version::Union{VersionNumber,Nothing}, needed::VersionNumber, gpus::Vector{Int})
    version === nothing && return ""
    name = "cuDNN $(version.major).$(version.minor)"
    version.major == needed.major && version < needed && return "$name is older than libtorch's $(needed.major).$(needed.minor)"
    oldest = reduce(min, gpus; init=75)
    return version >= v"9.11" && oldest < 75 ? "$name does not run on compute capability $(oldest / 10)" : ""
end

function version_of(package::Base.PkgId)
    source = Base.locate_package(package)
    project = source === nothing ? "" : joinpath(dirname(dirname(source)), "Project.toml")
    return isfile(project) ? tryparse(VersionNumber, get(Base.parsed_toml(project), "version", "")) : nothing
end

"A cuDNN's version, by the name of its file or, if it is open already, by asking it."
function cudnn_version(path::String)
    named = match(r"\.so\.(\d+\.\d+)\.\d+$", realpath(path))
    named === nothing || return VersionNumber(named[1])
    handle = dlopen(path, RTLD_LAZY | RTLD_NOLOAD; throw_error=false)
    ask = handle === nothing ? nothing : dlsym(handle, :cudnnGetVersion; throw_error=false)
    ask === nothing && return nothing
    number = Int(ccall(ask, Csize_t, ()))
    major, rest = divrem(number, number < 90000 ? 1000 : 10000)
    return VersionNumber(major, rest ÷ 100)
end

is_cudnn(name::String) = startswith(name, "libcudnn.so")
gpus_here() = (driver = find_driver(); driver === nothing ? Int[] : driver.gpus)

"""
Load these packages, and return their toolkit and the path of each named library that is at hand.
CUDNN_jll is left alone if it does not fit the GPUs, or a libtorch that was built with `cudnn`.
"""
function cuda_report(packages::Vector{Base.PkgId}, names::Vector{String}, cudnn::VersionNumber)
    report, folders, of_jll = Dict{String,String}(), String[], nothing
    for package in packages
        if package.name == "CUDNN_jll" && !Base.root_module_exists(package)
            report["unused_cudnn"] = cudnn_misfit(version_of(package), cudnn, gpus_here())
            isempty(report["unused_cudnn"]) || continue
        end
        jll = Base.root_module_exists(package) ? Base.root_module(package) : Base.require(package)
        global_of(name) = Base.invokelatest(isdefined, jll, name) ? Base.invokelatest(getfield, jll, name) : nothing
        append!(folders, something(global_of(:LIBPATH_list), String[]))
        package.name == "CUDNN_jll" && !isempty(something(global_of(:LIBPATH_list), [])) && (of_jll = version_of(package))
        if package.name == "CUDA_Runtime_jll" && global_of(:host_platform) !== nothing
            merge!(report, Base.BinaryPlatforms.tags(global_of(:host_platform)))
        end
    end
    for name in names
        # The loader gives libtorch whichever library of that name is open already.
        handle = dlopen(name, RTLD_LAZY | RTLD_NOLOAD; throw_error=false)
        paths = handle === nothing ? filter(isfile, joinpath.(folders, name)) : [dlpath(handle)]
        is_unused = handle === nothing && is_cudnn(name) && !isempty(get(report, "unused_cudnn", ""))
        (isempty(paths) || is_unused) && continue
        report[name] = first(paths)
        version = is_cudnn(name) ? (of_jll === nothing ? cudnn_version(first(paths)) : of_jll) : nothing
        version === nothing || (report["cudnn"] = string(version))
    end
    return report
end
