"""PyTorch and safetensors judge the files that Julia has written."""

import os
import sys

import safetensors.torch
import torch

os.chdir(sys.argv[1])
GRID = torch.arange(6.0).view(2, 3)


def described(tensors):
    return {
        name: (each.dtype, each.shape, each.to(torch.complex128).tolist())
        for name, each in tensors.items()
    }


typed = described(torch.load("typed.pt"))
assert described(torch.load("julia-typed.pt", weights_only=True)) == typed
assert described(safetensors.torch.load_file("julia-typed.safetensors")) == typed

saved = torch.load("julia-values.pt", weights_only=True)
first, second, turned, matrix, sparse = saved.pop("tensors")
assert first.data_ptr() == second.data_ptr()
assert all(torch.equal(each, GRID) for each in (first, turned.t(), matrix, sparse.to_dense()))
assert saved == {
    "numbers": [1, -(2**40), 2**70, 0.5, 1 + 2j, True],
    "others": (None, "a\0é", b"\x00\xff", {1, 2}, torch.float16, [], ()),
    3: {"a": {(1, 2): "b"}},
}

extra = {"labels.txt": ""}
changed = torch.export.load("julia-stateful.pt2", extra_files=extra).state_dict
assert extra == {"labels.txt": "cat\nkäfer\n"}
assert changed["second.weight"].eq(3).all()
assert changed["calls"] == 1
