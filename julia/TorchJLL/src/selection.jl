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

"The builds that suit the machine, best first, and why there are none if that is so."
function ranked_builds(builds, wanted, glibc, driver)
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
    if found === nothing
        isempty(for_gpu) || prepend!(for_cpu, rarely(on_chosen_toolkit, for_gpu)::BuildList)
        return for_cpu, "there is no CPU build, and this machine has no GPU that works"
    end
    best = BuildList()
    # A CUDA that is newer than the driver's runs too, but cannot compile its PTX.
    for served in length(found.gpus):-1:1, is_current in (true, false)
        append!(best, only_where(b -> gpus_served(found, b) == served && (b.cuda <= found.version) == is_current, for_gpu))
    end
    return append!(best, for_cpu), "there is no CPU build, and none that this driver and GPU can run"
end

"The builds to try, why there are none if that is so, and why the GPU goes unused if it need not."
function candidates(builds=HOST_BUILDS; wanted=preference("variant"), glibc=host_glibc, driver=current_driver)
    ranked, reason = ranked_builds(builds, wanted, glibc, driver)
    (isempty(ranked) || ranked[1].cuda === nothing) && return ranked, reason, ""
    fitting = only_where(build -> isempty(rarely(misfit, build)::String), ranked)
    has_gpu_build = !isempty(fitting) && fitting[1].cuda !== nothing
    why_not = has_gpu_build ? "" : rarely(misfit, ranked[1])::String
    return fitting, why_not, why_not
end

"The builds that will do if the chosen one cannot be had. With no GPU, a CUDA build computes on the CPU."
function substitutes()
    current_driver() === nothing || return first(candidates(; wanted=nothing))
    return filter(build -> build in first(candidates(; wanted=build.variant)), reverse(HOST_BUILDS))
end

function host_folders()
    roots = [preference("cuda_path"); [get(ENV, name, nothing) for name in ("CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CONDA_PREFIX")]]
    ptxas, nvhpc = Sys.which("ptxas"), get(ENV, "NVHPC_ROOT", nothing)
    roots = [roots; nvhpc === nothing ? [] : joinpath.(nvhpc, ["cuda", "math_libs"]); ptxas === nothing ? [] : [dirname(dirname(realpath(ptxas)))]]
    roots = [roots; filter(!isempty, split(get(ENV, "LD_LIBRARY_PATH", ""), ':')); "/usr/local/cuda"; "/opt/cuda"]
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
        library.open && isempty(library.artifact) && isempty(library.jll) && push!(names, library.name)
    end
    return isempty(names) ? names : rarely(open_from_host, names, build)::Vector{String}
end

function open_from_host(names::Vector{String}, build::Build)
    folders, borrowed = host_folders(), borrowed_libraries(build)
    return filter(names) do name
        haskey(borrowed, name) && return false
        places = [filter(isfile, joinpath.(folders, name)); name]
        !any(place -> dlopen(place, FLAGS; throw_error=false) !== nothing, places)
    end
end
