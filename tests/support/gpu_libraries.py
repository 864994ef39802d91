"""Small libraries with real GPU code, and NVIDIA's own reader of it."""

import hashlib
import re
import shutil
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path

from support.tools import conda_environment, run

# The table does not compress, so each architecture's code takes several pages.
KERNEL = """
__device__ unsigned table_NAME[] = {TABLE};
__global__ void kernel_NAME(unsigned* out) { *out = table_NAME[threadIdx.x]; }
extern "C" int answer_NAME() { return 42; }
"""

# The CUDA release, a GPU, and which of these cubins it runs, by the tables in torch.cuda of 2.14.1.
JETSON_CODE = (50, 53, 60, 70, 72, 80, 86, 87, 100, 101, 110)
JETSON_CASES = [
    ((12, 6), 53, [53]),
    ((12, 6), 62, []),
    ((12, 6), 72, [72]),
    ((12, 6), 75, [70]),
    ((13, 0), 87, [87]),
    ((13, 0), 89, [80, 86]),
    ((13, 0), 101, [101, 110]),
    ((13, 0), 103, [100]),
    ((13, 0), 110, [101, 110]),
    ((13, 2), 72, [70, 72]),
    ((13, 2), 87, [80, 86, 87]),
    ((13, 2), 101, [101, 110]),
]


def nvcc():
    """It comes with CUDA's libraries, so a test that calls this is marked large."""
    return shutil.which("nvcc") or conda_environment("nvcc", "cuda-nvcc=13.0") / "bin/nvcc"


@cache
def cuobjdump():
    return (
        shutil.which("cuobjdump")
        or conda_environment("cuobjdump", "cuda-cuobjdump") / "bin/cuobjdump"
    )


# Answers as the variables DRIVER and GPUS say.
STAND_IN_DRIVER = """
#include <cstdlib>
#include <cstring>
static const char* gpus() { return std::getenv("GPUS"); }  // Three digits each.
extern "C" {
int cuInit(unsigned) { return *gpus() ? 0 : 100; }
int cuDriverGetVersion(int* version) { *version = std::atoi(std::getenv("DRIVER")); return 0; }
int cuDeviceGetCount(int* count) { *count = (std::strlen(gpus()) + 1) / 4; return 0; }
int cuDeviceGet(int* device, int index) { *device = index; return 0; }
int cuDeviceGetAttribute(int* value, int attribute, int device) {
  const int gpu = std::atoi(gpus() + 4 * device);
  *value = attribute == 75 ? gpu / 10 : gpu % 10;
  return 0;
}
}"""


def compile_gpu_library(path, sources, *flags, extra=""):
    """`sources` maps a name to its nvcc targets, and each becomes one container."""
    objects = []
    for name, targets in sources.items():
        table = ",".join(str(n * 2654435761 % 2**32) for n in range(4000))
        source = path.with_name(f"{path.stem}_{name}.cu")
        source.write_text(KERNEL.replace("NAME", name).replace("TABLE", table) + extra)
        codes = [
            f"-gencode=arch=compute_{code.split('_')[1]},code={code}" for code in targets.split()
        ]
        objects.append(source.with_suffix(".o"))
        run(nvcc(), "-c", "-Xcompiler=-fPIC", *codes, *flags, source, "-o", objects[-1])
    # Unless told not to, nvcc adds a device-linked container of its own.
    run(nvcc(), "-shared", *codes, *(flags or ["--no-device-link"]), *objects, "-o", path)
    return path


def listed_by_cuobjdump(library):
    """It spells an f variant as a plain one."""
    cubins = re.findall(r"\.(sm_\d+a?)\.cubin", run(cuobjdump(), "-all", "-lelf", library))
    ptx = re.findall(r"\.sm_(\d+a?)\.ptx", run(cuobjdump(), "-all", "-lptx", library))
    return Counter(cubins + [f"compute_{number}" for number in ptx])


def cubin_hashes(library, *architectures):
    with tempfile.TemporaryDirectory() as folder:
        for name in architectures:
            run(cuobjdump(), "-xelf", name, library, cwd=folder)
        return sorted(
            hashlib.sha1(path.read_bytes()).hexdigest() for path in Path(folder).iterdir()
        )
