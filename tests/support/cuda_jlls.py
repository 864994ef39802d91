"""Small packages with the names and UUIDs of CUDA.jl's JLLs, over any folder of libraries."""

import json
from pathlib import Path

import tomlkit

from torchart.julia_packages.jll_project import jll_uuid
from torchart.libraries.nvidia.rules import jll_of

# The real one puts a newer driver in the place of the system's only if that is not open yet.
DRIVER = """using Libdl
const WAS_FIRST = Ref(false)
__init__() = WAS_FIRST[] = dlopen("libcuda.so.1", RTLD_NOLOAD; throw_error=false) === nothing"""
# As JLLWrappers does, it opens each library by its path. TOOLKIT stands for the choice of one.
LIBRARIES = """using Libdl, Base.BinaryPlatforms
const LIBPATH_list, PATHS = String[], {paths}
function __init__()
    toolkit = get(ENV, "TOOLKIT", "13.3")
    cuda_local = get(ENV, "LOCAL_TOOLKIT", "false")
    global host_platform = Platform("x86_64", "linux"; cuda=toolkit, cuda_local)
    (toolkit == "none" || cuda_local == "true") && return
    foreach(path -> dlopen(path, RTLD_LAZY | RTLD_DEEPBIND), PATHS)
    append!(LIBPATH_list, unique(dirname.(PATHS)))
end"""
PACKAGES = {
    "CUDA_Driver_jll": ("13.3.1", ()),
    "CUDA_Compiler_jll": ("0.5.1", ("CUDA_Driver_jll",)),
    "CUDA_Runtime_jll": ("0.24.1", ("CUDA_Driver_jll", "CUDA_Compiler_jll")),
    "CUDNN_jll": ("9.24.0", ("CUDA_Runtime_jll",)),
}


def write_cuda_jlls(folder, libraries, has_gpu=True):
    """`libraries` are in load order, and each goes to the JLL that really has it.

    With no GPU, the real ones have no build, and so load none of their own dependencies.
    """
    for name, (version, needs) in PACKAGES.items():
        paths = json.dumps([str(path) for path in libraries if jll_of(path.name) == name])
        body = DRIVER if name == "CUDA_Driver_jll" else LIBRARIES.format(paths=f"String{paths}")
        imports = "".join(f"import {each}\n" for each in needs if has_gpu)
        Path(folder, name, "src").mkdir(parents=True)
        Path(folder, name, f"src/{name}.jl").write_text(f"module {name}\n{imports}{body}\nend\n")
        deps = {"Libdl": "8f399da3-3557-5675-b5ff-fb832c97cbdb"} | {n: jll_uuid(n) for n in needs}
        project = {"name": name, "uuid": jll_uuid(name), "version": version, "deps": deps}
        Path(folder, name, "Project.toml").write_text(tomlkit.dumps(project))
