"""Checkpoints as people have them, for tests/julia/bindings/weights.jl."""

import argparse
import collections
import os
import pathlib
import sys
import tarfile
import zipfile

import numpy as np
import safetensors.torch
import torch
from huggingface_hub import save_torch_state_dict

os.chdir(sys.argv[1])
torch.manual_seed(0)

DTYPES = "bool uint8 int8 int16 int32 int64 uint16 uint32 uint64 float16 bfloat16 float32 float64"
DTYPES += " complex64 float8_e4m3fn float8_e5m2"
GRID = torch.arange(6.0).view(2, 3)


class Command:
    def __reduce__(self):
        return os.mkdir, ("code-has-run",)


def ordinary():
    shared, itself = torch.arange(12.0), []
    itself.append(itself)
    return {
        "numpy": [np.float32(0.5), np.int64(7), np.bool_(True), np.float64(0.25)],
        "arrays": (GRID.numpy(), np.asfortranarray(GRID.numpy()), np.array(["text"], dtype=object)),
        "settings": argparse.Namespace(rate=0.1, weight=GRID),
        "milestones": collections.Counter([3, 3, 8]),
        "plain": ({1, 2}, b"\x00\xff", "a\0b", "käfer 🐞", None, 1 + 2j, {(1, 2): True}),
        "torch": (GRID.shape, torch.bfloat16, torch.device("cuda", 1), torch.__version__),
        "seeds": [2**33, -(2**40), 2**63 - 1, 2**64 + 5],
        "views": (shared[2:8].view(2, 3).t(), shared, GRID[:, :1].expand(2, 3), torch.empty(0, 2)),
        "parameter": torch.nn.Parameter(GRID.clone()),
        "sparse": (GRID.to_sparse(), GRID.to_sparse_csr()),
        "quantized": torch.quantize_per_tensor(GRID, 0.5, 1, torch.qint8),
        "conjugate": (GRID * 1j).conj(),
        "path": pathlib.PurePosixPath("a/b"),
        "command": Command(),
        "itself": itself,
    }


torch.save(ordinary(), "ordinary.pt")
torch.save(ordinary(), "protocol-5.pt", pickle_protocol=5)
torch.save(ordinary(), "before-1.6.pt", _use_new_zipfile_serialization=False)
with (
    zipfile.ZipFile("ordinary.pt") as plain,
    zipfile.ZipFile("compressed.pt", "w", zipfile.ZIP_DEFLATED) as compressed,
):
    for name in plain.namelist():
        compressed.writestr(name, plain.read(name))

typed = {name: GRID.to(getattr(torch, name)) for name in DTYPES.split()}
typed |= {"scalar": torch.tensor(2.5), "empty": torch.empty(0, 3), 'odd "näme"\n': GRID.clone()}
torch.save(typed, "typed.pt")
safetensors.torch.save_file(typed, "typed.safetensors", {"note": "é"})

layers = {f"layer.{i}": torch.full((4, 8), float(i)) for i in range(5)}
for folder, is_safe in (("shards", True), ("pickled-shards", False)):
    pathlib.Path(folder).mkdir()
    save_torch_state_dict(layers, folder, max_shard_size=300, safe_serialization=is_safe)

torch.save(torch.nn.Linear(2, 3), "whole-model.pt")
torch.save({"w": torch.rand(100_000)}, "w_for_aotinductor.pt")
torch.serialization.set_crc32_options(False)
torch.save({"w": GRID}, "no-checksums.pt")
packed = torch.arange(6, dtype=torch.uint8).view(2, 3).view(torch.float4_e2m1fn_x2)
safetensors.torch.save_file({"w": packed}, "four-bits.safetensors")
with tarfile.open("first-format.pt", "w") as first:
    first.add("typed.pt", "storages")
