# What CUDA.jl's JLLs have chosen. This file also runs by itself, in a second Julia.

"Load these packages, and return their toolkit and the path of each named library that is at hand."
function cuda_report(packages::Vector{Base.PkgId}, names::Vector{String})
    report, folders = Dict{String,String}(), String[]
    for package in packages
        jll = Base.root_module_exists(package) ? Base.root_module(package) : Base.require(package)
        global_of(name) = Base.invokelatest(isdefined, jll, name) ? Base.invokelatest(getfield, jll, name) : nothing
        append!(folders, something(global_of(:LIBPATH_list), String[]))
        if package.name == "CUDA_Runtime_jll" && global_of(:host_platform) !== nothing
            merge!(report, Base.BinaryPlatforms.tags(global_of(:host_platform)))
        end
    end
    for name in names
        # The loader gives libtorch whichever library of that name is open already.
        handle = dlopen(name, RTLD_LAZY | RTLD_NOLOAD; throw_error=false)
        paths = handle === nothing ? filter(isfile, joinpath.(folders, name)) : [dlpath(handle)]
        isempty(paths) || (report[name] = first(paths))
    end
    return report
end
