# Choosing among builds for CUDA. cpu_only.jl says what each of the functions that it has too is for.

normal_variant(text) = replace(replace(lowercase(strip(text)), r"^cuda" => "cu"), "." => "")

# PyTorch's rule for Jetson, whose GPUs share no binary code with the others of their major version.
const JETSONS, THOR = (53, 62, 72, 87, 101), (101, 110)
const UNIFIED_JETSONS, UNIFIED_SINCE = (72, 87), v"13.2"

function can_run(driver::Driver, build::Build, gpu::Int)
    is_current = driver.version >= build.cuda
    # From CUDA 11 on, a driver runs all of its major version's binaries, but not their PTX.
    is_current ||
        (build.cuda.major >= 11 && driver.version.major == build.cuda.major) ||
        return false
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
    builds, reason = fitting_builds(builds, wanted, glibc)
    is_chosen = wanted !== nothing && normal_variant(wanted) != "auto"
    (isempty(builds) || is_chosen || IS_LOCAL) && return builds, reason

    for_cpu, for_gpu = only_where(b -> b.cuda === nothing, builds),
        only_where(b -> b.cuda !== nothing, builds)
    found = isempty(for_gpu) ? nothing : driver()
    if found === nothing
        isempty(for_gpu) || prepend!(for_cpu, rarely(on_chosen_toolkit, for_gpu)::BuildList)
        return for_cpu, "there is no CPU build, and this machine has no GPU that works"
    end
    best = BuildList()
    # A CUDA that is newer than the driver's runs too, but cannot compile its PTX.
    for served in length(found.gpus):-1:1, is_current in (true, false)
        append!(
            best,
            only_where(
                b -> gpus_served(found, b) == served && (b.cuda <= found.version) == is_current,
                for_gpu,
            ),
        )
    end
    return append!(best, for_cpu),
        "there is no CPU build, and none that this driver and GPU can run"
end

"The builds to try, why there are none if that is so, and why the GPU goes unused if it need not."
function candidates(
    builds = HOST_BUILDS;
    wanted = preference("variant"),
    glibc = host_glibc,
    driver = current_driver,
)
    ranked, reason = ranked_builds(builds, wanted, glibc, driver)
    (isempty(ranked) || ranked[1].cuda === nothing) && return ranked, reason, ""
    fitting = only_where(build -> isempty(rarely(misfit, build)::String), ranked)
    has_gpu_build = !isempty(fitting) && fitting[1].cuda !== nothing
    why_not = has_gpu_build ? "" : rarely(misfit, ranked[1])::String
    return fitting, why_not, why_not
end

"The builds that will do if the chosen one cannot be had. With no GPU, a CUDA build computes on the CPU."
function substitutes()
    current_driver() === nothing || return first(candidates(; wanted = nothing))
    return filter(
        build -> build in first(candidates(; wanted = build.variant)),
        reverse(HOST_BUILDS),
    )
end

function host_folders()
    roots = [
        preference("cuda_path")
        [
            get(ENV, name, nothing)
            for name in ("CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CONDA_PREFIX")
        ]
    ]
    ptxas, nvhpc = Sys.which("ptxas"), get(ENV, "NVHPC_ROOT", nothing)
    roots = [
        roots
        nvhpc === nothing ? [] : joinpath.(nvhpc, ["cuda", "math_libs"])
        ptxas === nothing ? [] : [dirname(dirname(realpath(ptxas)))]
    ]
    roots = [
        roots
        filter(!isempty, split(get(ENV, "LD_LIBRARY_PATH", ""), ':'))
        "/usr/local/cuda"
        "/opt/cuda"
    ]
    target = "targets/$(Sys.ARCH === :aarch64 ? "sbsa" : Sys.ARCH)-linux/lib"
    folders = String[]
    for root in filter(root -> root isa AbstractString && isdir(root), roots)
        append!(folders, joinpath.(root, ["", "lib64", "lib", target, "extras/CUPTI/lib64"]))
        # The folder nvidia/ of a Python environment.
        append!(folders, joinpath.(readdir(root; join = true), "lib"))
    end
    return filter(isdir, folders)
end

function absent_from_host(names::Vector{String}, build::Build)
    folders, borrowed = host_folders(), borrowed_libraries(build)
    return filter(names) do name
        haskey(borrowed, name) && return false
        places = [filter(isfile, joinpath.(folders, name)); name]
        !any(place -> dlopen(place, FLAGS; throw_error = false) !== nothing, places)
    end
end

const WHERE_THEY_ARE = "Set CUDA_HOME, or the preference `cuda_path`, to where they are"

warn_of_unused_gpu(reason::String) = @warn "$NAME takes its cpu build, as $reason."

function builds_to_load()
    # A system image keeps the values of the machine that made it.
    CUDA_STATE[] = nothing
    builds, reason, why_no_gpu = candidates()
    isempty(why_no_gpu) || isempty(builds) || rarely(warn_of_unused_gpu, why_no_gpu)
    return builds, reason
end

is_chosen_by_tag(platform) = haskey(tags(platform), "cuda")

function first_artifacts()
    awaits_artifacts() || return nothing
    # What CUDA.jl's JLLs will choose is not known yet. The package downloads the rest as it loads.
    ranked, _ = ranked_builds(HOST_BUILDS, preference("variant"), host_glibc, find_driver)
    return isempty(ranked) ? ArtifactList() : ranked[1].artifacts[1:1]
end

function libraries_of_others(build::Build)
    build.cuda === nothing && return nothing
    return rarely(borrowed_libraries, build)::Dict{String, String}
end

is_torchs(stem::String) = is_core(stem) ||
    startswith(stem, "libtorch_cuda") ||
    stem == "libc10_cuda"

function served_by(resident::Vector{String}, builds::BuildList)
    has_cuda = any(path -> startswith(stem_of(path), "libtorch_cuda"), resident)
    return has_cuda || isempty(resident) ? builds : filter(build -> build.cuda === nothing, builds)
end

function advice_on(message::String, build::Build)
    is_misfit = build.cuda !== nothing &&
        occursin(r"undefined symbol|version .* not found", message)
    is_misfit && CUDA_STATE[] !== nothing && !isempty(borrowed_libraries(build)) || return nothing
    return "The NVIDIA libraries that CUDA.jl's JLLs or another package have opened do not fit it. " *
        "Update those packages, or load $NAME in an environment without them."
end
