# What the other files ask of a kind of build, for a package whose builds are all for the CPU.

struct MoreOfLibrary end
MoreOfLibrary(::AbstractDict) = MoreOfLibrary()

struct MoreOfBuild end
MoreOfBuild(::AbstractDict, ::Platform) = MoreOfBuild()
precedence(::MoreOfBuild) = 0
describe(::MoreOfBuild) = ""

normal_variant(text) = String(lowercase(strip(text)))

"The builds to try, and why there are none if that is so."
candidates() = fitting_builds(HOST_BUILDS, preference("variant"), host_glibc)
builds_to_load() = candidates()

"The builds that will do if the chosen one cannot be had."
substitutes() = first(fitting_builds(HOST_BUILDS, nothing, host_glibc))

"Open these libraries of the machine's, and return those that it lacks."
function absent_from_host(names, _)
    return filter(name -> dlopen(name, FLAGS; throw_error = false) === nothing, names)
end
const WHERE_THEY_ARE = "Install them"

"Whether the platform that Pkg asks for names a variant."
is_chosen_by_tag(_) = false

"What Pkg is to download while the choice has to wait, or `nothing` if it need not."
first_artifacts() = nothing

"The paths of the libraries that other packages supply, and the artifacts that are then needed."
libraries_of_others(_) = nothing
own_artifacts(build) = build.artifacts

"Whether a library is libtorch's own, and the builds whose wrapper an open libtorch can serve."
is_torchs(stem::String) = is_core(stem)
served_by(_, builds) = builds

"What to do about a failure to load that only this kind of build has."
advice_on(_, _) = nothing
