"""The `mps` device, with a stand-in for the hooks that libtorch for Apple silicon has."""

import sys
from pathlib import Path

from support.libtorch import pytorch_site
from support.miniature import compile_library
from support.tools import run

HOOKS = """#include <ATen/detail/MPSHooksInterface.h>
    #include <cstdio>
    namespace at {
    struct MPSHooks : MPSHooksInterface {
      bool hasMPS() const override { return true; }
      void deviceSynchronize() const override { std::puts("waits"); }
      void emptyCache() const override { std::puts("empties"); }
      size_t getCurrentAllocatedMemory() const override { return 1234; }
    };
    REGISTER_MPS_HOOKS(MPSHooks);
    }"""
CALLS = """import ctypes, sys
wrapper, _ = map(ctypes.CDLL, sys.argv[1:])
count = ctypes.c_int64()
assert not (wrapper.at_sync() or wrapper.at_empty_cache())
assert not wrapper.torchart_memory_in_use(ctypes.byref(count), 1) and count.value == 1234"""


def test_it_is_waited_for_emptied_and_counted(doeye):
    lib, headers = doeye.prefix / "lib", pytorch_site() / "torch/include"
    flags = ("-std=c++20", f"-I{headers}", lib / "libtorch_cpu.so", lib / "libc10.so")
    hooks = compile_library(Path("libhooks.so").absolute(), HOOKS, *flags)
    assert run(sys.executable, "-c", CALLS, lib / "libdoeye_caml.so", hooks) == "waits\nempties\n"
