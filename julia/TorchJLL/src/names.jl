# `torchart jll` writes this file anew for each package.
const NAME = "TorchJLL"
const ARTIFACT = "Torch"
const UUID = Base.UUID("55748c5f-17a0-4133-b3dc-bcb3fd68f795")
const WRAPPER = "libdoeye_caml"
const PRODUCTS = (:libdoeye_caml, :libtorch, :libtorch_cpu)
const RELEASE = v"2.13.0"
const CHOOSERS = [UUID]
const IS_LOCAL = false
const CHOOSING_PARTS = [
    "cuda_builds.jl",
    "builds.jl",
    "selection.jl",
    "driver.jl",
    "cuda_selection.jl",
    "cuda_report.jl",
    "cuda_jlls.jl",
]
