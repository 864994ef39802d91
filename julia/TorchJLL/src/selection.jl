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

"The builds for a platform, by their precedence. The string ABI does not matter to a caller of the C interface."
function builds_for(platform)
    # Compiling `sort`, `filter` and `deepcopy` would add a second to each JLL's installation.
    builds = BuildList()
    for build in BUILDS
        own = parse(Platform, build.triple)
        delete!(tags(own), "cxxstring_abi")
        platforms_match(own, platform) || continue
        place = length(push!(builds, build))
        while place > 1 && isless(rank_of(builds[place-1]), rank_of(build))
            builds[place], builds[place-1] = builds[place-1], build
            place -= 1
        end
    end
    return builds
end

rank_of(build::Build) = (precedence(build.more), occursin("cxx11", build.triple))

const HOST_BUILDS = builds_for(HostPlatform())

function only_where(holds, builds::BuildList)
    kept = BuildList()
    for build in builds
        holds(build)::Bool && push!(kept, build)
    end
    return kept
end

"The builds of the wanted variant that the machine can load, and why there are none if that is so."
function fitting_builds(builds, wanted, glibc)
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
    return builds, ""
end

const FLAGS = RTLD_LAZY | RTLD_DEEPBIND

"Open what the machine has to supply, before anything is downloaded. Returns what is missing."
function open_host_libraries(build::Build)
    names = String[]
    for library in build.libraries
        library.open && isempty(library.artifact) && isempty(library.jll) && push!(names, library.name)
    end
    return isempty(names) ? names : rarely(absent_from_host, names, build)::Vector{String}
end
