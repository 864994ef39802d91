# unpack.jl ARTIFACTS_TOML... tarballs [TREE_HASH URL SHA256]...
# Puts tarballs into the depot as Pkg would, checking both hashes.
using Artifacts

# Pkg takes seconds to load and compile, and a second run has no use for it.
with_pkg(f) = Base.invokelatest(f, Base.require(Main, :Pkg))

divider = findfirst(==("tarballs"), ARGS)
for (tree, url, sha256) in Iterators.partition(ARGS[divider+1:end], 3)
    hash = Base.SHA1(tree)
    artifact_exists(hash) && continue
    outcome = with_pkg(Pkg -> Pkg.Artifacts.download_artifact(hash, url, sha256; quiet_download=true))
    artifact_exists(hash) && continue
    reason = outcome isa Exception ? sprint(showerror, outcome) : "check its room and permissions"
    error("$url could not be unpacked into the depot $(first(DEPOT_PATH)): $reason")
end

# Pkg.gc() removes the artifacts that no file in this log binds.
log = joinpath(first(DEPOT_PATH), "logs", "artifact_usage.toml")
for toml in ARGS[1:divider-1]
    if !(isfile(log) && haskey(Base.parsed_toml(log), toml))
        with_pkg(Pkg -> Pkg.Types.write_env_usage(toml, basename(log)))
    end
end
