# Choosing a build. What runs on every load uses plain loops, which Julia 1.6 need not compile.

function preference(key::String, packages=CHOOSERS)
    for package in packages
        value = get(Base.get_preferences(package), key, nothing)
        value === nothing || return string(value)::String
    end
    return nothing
end

function host_glibc()
    Sys.islinux() || return nothing
    return VersionNumber(unsafe_string(ccall(:gnu_get_libc_version, Cstring, ())))
end

"The builds for a platform, newest CUDA first. The string ABI does not matter to a caller of the C interface."
function builds_for(platform)
    builds = filter(BUILDS) do build
        own = deepcopy(build.platform)
        delete!(tags(own), "cxxstring_abi")
        platforms_match(own, platform)
    end
    return sort(builds; by=build -> (something(build.cuda, v"0"), occursin("cxx11", build.triple)), rev=true)
end

const HOST_BUILDS = builds_for(HostPlatform())

normal_variant(text) = replace(replace(lowercase(strip(text)), r"^cuda" => "cu"), "." => "")

function only_where(holds, builds::BuildList)
    kept = BuildList()
    for build in builds
        holds(build)::Bool && push!(kept, build)
    end
    return kept
end

"The builds to try, best first, and why there are none if that is so."
function candidates(builds=HOST_BUILDS; wanted=preference("variant"), glibc=host_glibc, driver=find_driver)
    isempty(builds) && return builds, "there is none for $(rarely(Base.BinaryPlatforms.host_triplet)::String)"
    name = wanted === nothing ? "auto" : normal_variant(wanted)
    if name != "auto"
        builds = only_where(build -> build.variant == name, builds)
        isempty(builds) && return builds, "there is none for the variant preference \"$wanted\""
    end
    have = glibc()
    if have !== nothing
        builds = only_where(build -> build.glibc <= have, builds)
        isempty(builds) && return builds, "this machine's glibc $(have.major).$(have.minor) is too old"
    end
    (name != "auto" || IS_LOCAL) && return builds, ""

    for_cpu, for_gpu = only_where(b -> b.cuda === nothing, builds), only_where(b -> b.cuda !== nothing, builds)
    found = isempty(for_gpu) ? nothing : driver()
    found === nothing && return for_cpu, "there is no CPU build, and this machine has no GPU that works"
    best = BuildList()
    for served in length(found.gpus):-1:1
        append!(best, only_where(build -> gpus_served(found, build) == served, for_gpu))
    end
    return append!(best, for_cpu), "there is no CPU build, and none that this driver and GPU can run"
end

"The builds that will do if the chosen one cannot be had. With no GPU, a CUDA build computes on the CPU."
function substitutes()
    find_driver() === nothing || return first(candidates(; wanted=nothing))
    return filter(build -> build in first(candidates(; wanted=build.variant)), reverse(HOST_BUILDS))
end

function host_folders()
    roots = [preference("cuda_path"); [get(ENV, name, nothing) for name in ("CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX")]; "/usr/local/cuda"]
    target = "targets/$(Sys.ARCH === :aarch64 ? "sbsa" : Sys.ARCH)-linux/lib"
    folders = String[]
    for root in filter(root -> root isa AbstractString && isdir(root), roots)
        append!(folders, joinpath.(root, ["", "lib64", "lib", target, "extras/CUPTI/lib64"]))
        # The folder nvidia/ of a Python environment.
        append!(folders, joinpath.(readdir(root; join=true), "lib"))
    end
    return filter(isdir, folders)
end

const FLAGS = RTLD_LAZY | RTLD_DEEPBIND

"Open what the machine has to supply, before anything is downloaded. Returns what is missing."
function open_host_libraries(build::Build)
    names = String[]
    for library in build.libraries
        library.open && isempty(library.artifact) && push!(names, library.name)
    end
    return isempty(names) ? names : rarely(open_from_host, names)::Vector{String}
end

function open_from_host(names::Vector{String})
    folders = host_folders()
    return filter(names) do name
        places = [filter(isfile, joinpath.(folders, name)); name]
        !any(place -> dlopen(place, FLAGS; throw_error=false) !== nothing, places)
    end
end
