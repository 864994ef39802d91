# A libtorch that is not this package's own. A second copy would abort the process, so the first is
# the only one: it is used if it is of the same release, and otherwise refused.

is_core(stem::String) = stem == "libc10" || stem == "libtorch_cpu" || stem == "libtorch"

"The paths of libtorch's libraries that are open already."
function resident_libraries()
    paths = String[]
    for path in dllist()
        (occursin("torch", path) || occursin("c10", path)) && is_torchs(stem_of(path)) && push!(paths, path)
    end
    return paths
end

# Where an artifact of torchart's, a zip, a wheel and an installed libtorch say which release they are.
const VERSION_MACROS = r"(?s)define TORCH_VERSION_MAJOR (\d+).*?define TORCH_VERSION_MINOR (\d+).*?define TORCH_VERSION_PATCH (\d+)"
const RELEASE_CLUES = [
    "share/torchart/manifest.json" => r"\"torch_version\": \"(\d+)\.(\d+)\.(\d+)",
    "build-version" => r"(\d+)\.(\d+)\.(\d+)",
    "version.py" => r"__version__ = .(\d+)\.(\d+)\.(\d+)",
    "include/torch/headeronly/version.h" => VERSION_MACROS,
    "include/torch/csrc/api/include/torch/version.h" => VERSION_MACROS,
]

"The release that an open library states, or else the files around it. `nothing` if neither does."
function release_of(path::String)
    handle = dlopen(path, RTLD_LAZY | RTLD_NOLOAD; throw_error=false)
    abi_version = handle === nothing ? nothing : dlsym(handle, :aoti_torch_abi_version; throw_error=false)
    packed = abi_version === nothing ? UInt64(0) : ccall(abi_version, UInt64, ())
    packed == 0 || return VersionNumber(packed >> 56, packed >> 48 & 0xff, packed >> 40 & 0xff)
    for (name, pattern) in RELEASE_CLUES
        file = joinpath(dirname(dirname(isfile(path) ? realpath(path) : path)), name)
        found = isfile(file) ? match(pattern, read(file, String)) : nothing
        found === nothing || return VersionNumber(join(found.captures, '.'))
    end
    return nothing
end

"Throw unless the libraries are of this package's release. The user vouches for a preferred one of unknown release."
function require_same_release(paths::Vector{String}, is_preferred::Bool)
    releases = map(release_of, reverse(paths))
    index = findfirst(release -> release !== nothing && release != RELEASE, releases)
    index === nothing && (is_preferred || RELEASE in releases) && return nothing
    other = index === nothing ? "a libtorch of unknown release" : "libtorch $(releases[index])"
    path = reverse(paths)[something(index, 1)]
    state, remedy = is_preferred ? ("a preference names", "Change the preference.") :
                    ("this process has already loaded", "Use one release for both, or a process for each.")
    error("$NAME is for libtorch $RELEASE, but $state $other, at $path. Two cannot share a process. $remedy")
end

"The file of the other libtorch that takes the place of `library`, if it has one."
function replacement_for(library::Library, others::Vector{String})
    is_torchs(library.stem) || return nothing
    for path in others
        stem_of(path) == library.stem && return path
    end
    for path in others
        beside = joinpath(dirname(path), library.name)
        isfile(beside) && return beside
    end
    return nothing
end
