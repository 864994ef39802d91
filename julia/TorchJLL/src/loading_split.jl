# Loading the wrapper alone, for the libtorch that Torch_jll has loaded.

"The wrapper for the CPU works on any libtorch, but cannot wait for another device or empty its cache."
function for_the_cpu()
    abi = get(tags(Torch_jll.host_platform), "cxxstring_abi", "")
    return filter(build -> build.variant == "cpu" && occursin(abi, build.triple), HOST_BUILDS)
end

"Download the wrapper, or find one that will do. `builds` has the one of Torch_jll's variant, if any."
function load_first_possible(builds::BuildList)
    if isempty(builds)
        builds = for_the_cpu()
        isempty(builds) && return report_no_build("there is none for the $(Torch_jll.variant) build that Torch_jll has loaded")
        @warn "$NAME has no $(Torch_jll.variant) build to go with that of Torch_jll, and takes its cpu one."
    end
    is_ready(build) = is_installed(build.artifacts)
    build = first(builds)
    return open_wrapper(is_ready(build) ? build : download_or_substitute(build, build.artifacts, for_the_cpu, is_ready),
                        Torch_jll.LIBPATH_list)
end

function __init__()
    # A system image keeps the values of the machine that made it.
    global variant = nothing
    # Torch_jll has said why.
    Torch_jll.is_available() || return nothing
    if !isdefined(Torch_jll, :RELEASE) || Torch_jll.RELEASE != RELEASE
        error("$NAME is for the Torch_jll that torchart writes for libtorch $RELEASE, which $(pathof(Torch_jll)) is not.")
    end
    wanted = tags(Torch_jll.host_platform::Platform)
    builds = only_where(build -> tags(build.platform) == wanted, HOST_BUILDS)
    !isempty(builds) && is_installed(builds[1].artifacts) && return open_wrapper(builds[1], Torch_jll.LIBPATH_list)
    return rarely(load_first_possible, builds)
end
