# unpack.jl [TREE_HASH URL SHA256]...
# Puts tarballs into the depot as Pkg would, checking both hashes.
using Artifacts

for (tree, url, sha256) in Iterators.partition(ARGS, 3)
    hash = Base.SHA1(tree)
    artifact_exists(hash) && continue
    @eval import Pkg
    outcome = Base.invokelatest(() -> Pkg.Artifacts.download_artifact(hash, url, sha256; quiet_download=true))
    artifact_exists(hash) && continue
    reason = outcome isa Exception ? sprint(showerror, outcome) : "check its room and permissions"
    error("$url could not be unpacked into the depot $(first(DEPOT_PATH)): $reason")
end
