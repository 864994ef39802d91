preference(key) = get(Base.get_preferences(UUID), key, nothing)

function host_glibc()
    Sys.islinux() || return nothing
    get_version = dlsym(dlopen("libc.so.6"), :gnu_get_libc_version)
    return VersionNumber(unsafe_string(ccall(get_version, Cstring, ())))
end

# The string ABI does not matter to a caller of the C interface.
function is_for_this_platform(build::Build)
    platform = parse(Platform, build.triple)
    delete!(tags(platform), "cxxstring_abi")
    return platforms_match(platform, HostPlatform())
end

normal_variant(text) = replace(replace(lowercase(strip(string(text))), r"^cuda" => "cu"), "." => "")

"The builds to try, best first, and why there are none if that is so."
function candidates(builds=BUILDS; wanted=preference("variant"), glibc=host_glibc, driver=find_driver)
    builds = filter(is_for_this_platform, builds)
    isempty(builds) && return builds, "there is none for $(Base.BinaryPlatforms.host_triplet())"
    is_chosen = wanted !== nothing && normal_variant(wanted) != "auto"
    if is_chosen
        builds = filter(build -> build.variant == normal_variant(wanted), builds)
        isempty(builds) && return builds, "there is none for the variant preference $(repr(wanted))"
    end
    have = something(glibc(), typemax(VersionNumber))
    builds = filter(build -> build.glibc <= have, builds)
    isempty(builds) && return builds, "this machine's glibc $(have.major).$(have.minor) is too old"
    builds = sort(builds; by=build -> (something(build.cuda, v"0"), occursin("cxx11", build.triple)), rev=true)
    is_chosen && return builds, ""

    for_cpu, for_gpu = filter(b -> b.cuda === nothing, builds), filter(b -> b.cuda !== nothing, builds)
    found = isempty(for_gpu) ? nothing : driver()
    found === nothing && return for_cpu, "there is no CPU build, and this machine has no GPU that works"
    served(build) = count(gpu -> can_run(found, build, gpu), found.gpus)
    for_gpu = sort(filter(build -> served(build) > 0, for_gpu); by=served, rev=true, alg=MergeSort)
    return [for_gpu; for_cpu], "there is no CPU build, and none that this driver and GPU can run"
end
