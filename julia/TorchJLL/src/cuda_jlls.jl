# Sharing a process with CUDA.jl. Two copies of one of NVIDIA's libraries would bind to each other's
# parts, so CUDA.jl's JLLs load first, and their libraries take the place of the build's own.

# Not CUDA_Compiler_jll, which opens its libraries even with no GPU. With one, CUDA_Runtime_jll loads it.
const CUDA_JLLS = [
    Base.PkgId(Base.UUID("4ee394cb-3365-5eb0-8335-949819d2adfc"), "CUDA_Driver_jll"),
    Base.PkgId(Base.UUID("76a88914-d11a-5bdc-97e0-2f5a05c973a2"), "CUDA_Runtime_jll"),
    Base.PkgId(Base.UUID("62b44479-cb7b-5706-934f-f13b2eb2e645"), "CUDNN_jll"),
]

const REPORT_SOURCE = join(read(joinpath(@__DIR__, name), String) for name in ("driver.jl", "cuda_report.jl"))
const NEWEST_CUDNN = reduce(max, [build.cudnn for build in HOST_BUILDS]; init=v"0")
const CUDA_STATE = Ref{Any}(nothing)

"The report of cuda_report.jl for the JLLs that this environment has, made once per process."
function cuda_state()
    CUDA_STATE[] === nothing || return CUDA_STATE[]::Dict{String,String}
    packages = filter(id -> Base.root_module_exists(id) || Base.locate_package(id) !== nothing, CUDA_JLLS)
    names = unique(String[library.name for build in HOST_BUILDS for library in build.libraries if library.is_nvidias])
    state = try
        ask_cuda_jlls(packages, names)
    catch failure
        failure isa InterruptException && rethrow()
        @warn "$NAME goes on without CUDA.jl's JLLs, which do not load.\n" * sprint(showerror, failure)
        cuda_report(Base.PkgId[], names, NEWEST_CUDNN)
    end
    # With a local toolkit, CUDA.jl takes its libraries from the machine.
    for name in (get(state, "cuda_local", "") == "true" ? filter(name -> !haskey(state, name), names) : String[])
        path = find_on_host(name)
        path === nothing && continue
        is_cudnn(name) && (state["unused_cudnn"] = cudnn_misfit(cudnn_version(path), NEWEST_CUDNN, gpus_here()))
        is_cudnn(name) && !isempty(state["unused_cudnn"]) || (state[name] = path)
    end
    reason = get(state, "unused_cudnn", "")
    isempty(reason) || @warn "$NAME does not use CUDA.jl's cuDNN: $reason. Do not load cuDNN.jl in this session."
    return CUDA_STATE[] = state
end

"Where the machine has a library: in one of the usual folders, or else on the loader's path."
function find_on_host(name::String)
    paths = filter(isfile, joinpath.(host_folders(), name))
    isempty(paths) || return first(paths)
    handle = dlopen(name, RTLD_LAZY; throw_error=false)
    handle === nothing && return nothing
    path = dlpath(handle)
    dlclose(handle)
    return path
end

"Whether one of CUDA.jl's JLLs cannot load yet. Pkg runs every selector before it downloads any artifact."
function awaits_artifacts()
    return any(CUDA_JLLS) do package
        source = Base.locate_package(package)
        toml = source === nothing ? "" : joinpath(dirname(dirname(source)), "Artifacts.toml")
        entries = isfile(toml) ? values(select_downloadable_artifacts(toml)) : []
        any(entry -> !artifact_exists(Base.SHA1(entry["git-tree-sha1"])), entries)
    end
end

function ask_cuda_jlls(packages::Vector{Base.PkgId}, names::Vector{String})
    all(Base.root_module_exists, packages) && return cuda_report(packages, names, NEWEST_CUDNN)
    # Loading them into a package that is being compiled would make it depend on them.
    ccall(:jl_generating_output, Cint, ()) == 1 && return report_of_second_julia(packages, names)
    try
        return cuda_report(packages, names, NEWEST_CUDNN)
    catch failure
        # Newer Julias reserve all that a package depends on before they load any of it.
        nameof(typeof(failure)) === :ConcurrencyViolationError || rethrow()
        return report_of_second_julia(packages, names)
    end
end

"Let them load first in another process. The files that it names are those that they will open here."
function report_of_second_julia(packages::Vector{Base.PkgId}, names::Vector{String})
    ids = join(("Base.PkgId(Base.UUID(\"$(id.uuid)\"), \"$(id.name)\")" for id in packages), ", ")
    script = """
        using Base.Libc.Libdl
        $REPORT_SOURCE
        report = cuda_report([$ids], $(repr(names)), $(repr(NEWEST_CUDNN)))
        driver = find_driver()
        report["driver"] = driver === nothing ? "" : join([driver.version; driver.gpus], ' ')
        foreach(row -> println("\\n", join(row, '\\t')), report)"""
    separator = Sys.iswindows() ? ';' : ':'
    julia = addenv(`$(Base.julia_cmd()) --startup-file=no -e $script`,
                   "JULIA_LOAD_PATH" => join(Base.load_path(), separator),
                   "JULIA_DEPOT_PATH" => join(DEPOT_PATH, separator))
    process = open(ignorestatus(julia))
    rows = [split(line, '\t'; limit=2) for line in eachline(process) if '\t' in line]
    success(process) || error("A second Julia could not load them.")
    return merge(Dict{String,String}(row[1] => row[2] for row in rows), cuda_report(Base.PkgId[], names, NEWEST_CUDNN))
end

"The driver, which is never opened ahead of CUDA_Driver_jll: that may put a newer one in its place."
function current_driver()
    reported = get(rarely(cuda_state)::Dict{String,String}, "driver", nothing)
    reported === nothing && return find_driver()
    isempty(reported) && return nothing
    words = split(reported)
    return Driver(VersionNumber(words[1]), parse.(Int, words[2:end]))
end

chosen_toolkit() = tryparse(VersionNumber, get(cuda_state(), "cuda", "none"))

"The builds on CUDA.jl's JLLs, if those have a toolkit. A preference may give them one with no GPU."
function on_chosen_toolkit(builds::BuildList)
    return only_where(build -> any(library -> !isempty(library.jll), build.libraries) && chosen_toolkit() !== nothing, builds)
end

"The path of each library that is not taken from the build. An empty one is left to its own set."
function borrowed_libraries(build::Build)
    state, borrowed = cuda_state(), Dict{String,String}()
    for library in build.libraries
        if isempty(library.part_of)
            haskey(state, library.name) && (borrowed[library.name] = state[library.name])
        elseif haskey(state, library.part_of)
            # Another version of a set has other parts, or other names for them.
            beside = readdir(dirname(state[library.part_of]); join=true)
            index = findfirst(path -> stem_of(path) == library.stem && occursin(".so", basename(path)), beside)
            borrowed[library.name] = index === nothing ? "" : beside[index]
        end
    end
    return borrowed
end

"The build's artifacts, less those of which every library is borrowed."
function own_artifacts(build::Build)
    build.cuda === nothing && return build.artifacts
    borrowed = borrowed_libraries(build)
    homes = [library.artifact for library in build.libraries if !haskey(borrowed, library.name)]
    return filter(artifact -> artifact.name in homes, build.artifacts)
end

toolkit_remedy(build::Build) = "Run CUDA.set_runtime_version!(v\"$(build.cuda.major).$(build.cuda.minor)\") and restart Julia"

"test/cuda_rules.toml says why `torchart install` has this rule and cudnn_misfit's too."
toolkit_fits(toolkit::VersionNumber, cuda::VersionNumber) = toolkit.major == cuda.major && toolkit >= cuda

"Why a build cannot be used with what CUDA.jl's JLLs have chosen. Empty if it can."
function misfit(build::Build)
    build.cuda === nothing && return ""
    toolkit = chosen_toolkit()
    if toolkit !== nothing && !toolkit_fits(toolkit, build.cuda)
        return "CUDA_Runtime_jll has chosen CUDA $(toolkit.major).$(toolkit.minor), whose libraries do not fit the " *
               "$(build.variant) build. $(toolkit_remedy(build)), or take a build for that CUDA or an earlier $(toolkit.major).x"
    end
    borrowed = borrowed_libraries(build)
    if any(is_cudnn, keys(borrowed))
        driver = current_driver()
        gpus = driver === nothing ? Int[] : filter(gpu -> can_run(driver, build, gpu), driver.gpus)
        reason = cudnn_misfit(tryparse(VersionNumber, get(cuda_state(), "cudnn", "")), build.cudnn, gpus)
        isempty(reason) || return "the loaded $reason. Take a build made with --cuda-libs bundle, and do not load cuDNN.jl or CUDNN_jll"
    end
    index = findfirst(library -> !isempty(library.jll) && !haskey(borrowed, library.name), build.libraries)
    index === nothing && return ""
    library = build.libraries[index]
    remedy = get(cuda_state(), "cuda_local", "") == "true" ?
             "Set CUDA_HOME, or the preference `cuda_path`, to where it is" : toolkit_remedy(build)
    return "the $(build.variant) build takes $(library.name) from $(library.jll), which has none here. " *
           "$remedy, or take a build made with --cuda-libs bundle"
end
