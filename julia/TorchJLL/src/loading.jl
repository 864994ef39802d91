# Loading libtorch and the wrapper.

"The artifacts that have to be there. A libtorch that is open already has brought what it needs."
function needed_artifacts(build::Build, resident::Vector{String})
    isempty(resident) && return own_artifacts(build)
    homes = [library.artifact for library in build.libraries if is_core(library.stem)]
    foreach(library -> push!(homes, library.artifact), build.operators)
    return filter(artifact -> artifact.name == ARTIFACT || artifact.name in homes, build.artifacts)
end

function preferred_libtorch(build::Build)
    paths = String[]
    for library in build.libraries
        path = is_torchs(library.stem) ? preferred_path(library) : nothing
        path === nothing || push!(paths, path)
    end
    return paths
end

function load(build::Build, resident::Vector{String})
    preferred = preferred_libtorch(build)
    isempty(preferred) || rarely(require_same_release, preferred, true)
    others, folders = append!(copy(resident), preferred), String[]
    borrowed = isempty(resident) ? libraries_of_others(build) : nothing
    # A symbol that someone else's library lacks is an error now, where later it would end the process.
    flags = borrowed === nothing || isempty(borrowed) ? FLAGS : RTLD_NOW | RTLD_DEEPBIND
    for library in build.libraries
        if borrowed !== nothing && haskey(borrowed, library.name)
            path = borrowed[library.name]
            (isempty(path) || !library.open) && continue
            open_library(path, build, flags)
            push!(folders, dirname(path))
            continue
        end
        (isempty(library.artifact) || library === last(build.libraries)) && continue
        (isempty(resident) || is_core(library.stem)) || continue
        chosen = isempty(others) ? nothing : rarely(replacement_for, library, others)::Union{String,Nothing}
        # Each by its path, as the loader would look for one that another needs on LD_LIBRARY_PATH first.
        library.open || is_core(library.stem) || continue
        chosen === nothing && (chosen = preferred_path(library))
        # Opened by its path, it would be a second OpenMP beside Julia's.
        chosen === nothing && library.name == "libgomp.so.1" && continue
        path = chosen === nothing ? shipped_path(library, build) : chosen
        set_product(library.stem, path, open_library(path, build, flags))
        push!(folders, dirname(path))
    end
    # A library with no files around it can tell its release only once it is open.
    isempty(preferred) || rarely(require_same_release, preferred, true)
    open_wrapper(build, folders)
    for library in build.operators
        open_library(shipped_path(library, build), build, RTLD_NOW | RTLD_DEEPBIND)
    end
    return nothing
end

"Go through the builds in turn, downloading if need be, and say why if none can be loaded."
function load_first_possible(builds::BuildList, reason::String, resident::Vector{String})
    if !isempty(resident)
        require_same_release(resident, false)
        isempty(builds) || (reason = "the libtorch that is loaded already, at $(last(resident)), is for the CPU only")
        builds = served_by(resident, vcat(builds, substitutes()))
    end
    lacking(build) = isempty(resident) ? open_host_libraries(build) : String[]
    is_ready(build) = is_installed(needed_artifacts(build, resident)) && isempty(lacking(build))
    for build in builds
        absent = lacking(build)
        if isempty(absent)
            is_ready(build) && return load(build, resident)
            others() = served_by(resident, substitutes())
            return load(download_or_substitute(build, needed_artifacts(build, resident), others, is_ready), resident)
        end
        reason = "the $(build.variant) build needs $(join(absent, ", ")), which this machine lacks. $WHERE_THEY_ARE"
        build === last(builds) || @warn "$NAME passes over a build: $reason."
    end
    return report_no_build(reason)
end

function __init__()
    # A system image keeps the values of the machine that made it.
    global variant = nothing
    resident = resident_libraries()
    builds, reason = builds_to_load()
    if isempty(resident) && !isempty(builds) && is_installed(builds[1].artifacts) && isempty(open_host_libraries(builds[1]))
        return load(builds[1], resident)
    end
    return rarely(load_first_possible, builds, reason, resident)
end
