# find_artifacts.jl TREE_HASH...
# Prints the folder that each artifact has, or is to have.
using Artifacts

foreach(hash -> println(artifact_path(Base.SHA1(hash))), ARGS)
