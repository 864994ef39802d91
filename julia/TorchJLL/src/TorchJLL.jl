"""
The code of Torch_jll and TorchCAPI_jll, as a package with no builds, so that it can be tested.

`torchart jll` copies the other files, and writes this one from templates/julia/jll.
"""
module TorchJLL

using Artifacts, Libdl
using Base.BinaryPlatforms: HostPlatform, Platform, platforms_match, tags
import CompilerSupportLibraries_jll

include("names.jl")
foreach(include, CHOOSING_PARTS)
include("artifacts.jl")
include("products.jl")
include("other_libtorch.jl")
include("loading.jl")

end
