"""
The code of LibTorchCApi and LibDoeyeCaml, over the unpacked build that `TORCHART_WRAPPER` names.

torchart copies the other files, and writes this one from templates/julia/bindings.
"""
module TorchBindings

# Compiled code would stay with the first wrapper, whatever the variable says later.
__precompile__(false)

using Libdl: dlext

const _PREFIX = abspath(get(ENV, "TORCHART_WRAPPER", ""))
const _INTERFACES = filter(
    ((name, _),) -> isdir(joinpath(_PREFIX, "share", "torchart", name)),
    ["LibTorchCApi" => "libtorch_c_api", "LibDoeyeCaml" => "libdoeye_caml"],
)
isempty(_INTERFACES) &&
    error("Set TORCHART_WRAPPER to a folder into which you have unpacked a build.")

const _library = joinpath(_PREFIX, Sys.iswindows() ? "bin" : "lib", "$(_INTERFACES[1][2]).$dlext")
const _GENERATED = joinpath(_PREFIX, "share", "torchart", _INTERFACES[1][1], "src", "generated")
# Extensions need a package that has been compiled.
const _IS_PACKAGE = false

include("bindings.jl")

end
