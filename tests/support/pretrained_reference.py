"""Run under PyTorch, in a folder: exports the example's models, and saves what PyTorch gets."""

import os
import runpy
import sys
from pathlib import Path

import torch

os.chdir(sys.argv[1])
# timm imports torchvision, whose wheel for CUDA cannot define these over a CPU build.
for name in ("nms", "qnms"):
    torch.library.define(f"torchvision::{name}", "(Tensor a, Tensor b, float c) -> Tensor")
script = Path(__file__).parents[2] / "docs/pretrained/export.py"
example = runpy.run_path(str(script), run_name="export")

# The models themselves, and not their traces, are the reference.
resnet = example["timm"].create_model("resnet18.a1_in1k", pretrained=True)
for name, model in (("minilm", example["Embedding"]().eval()), ("resnet18", resnet.eval())):
    inputs = torch.load(f"{name}-inputs.pt")
    output = model(*inputs).detach()
    target = output.flip(-1)
    optimizer, losses = torch.optim.SGD(model.parameters(), lr=0.002), []
    for _ in range(5):
        optimizer.zero_grad()
        loss = (model(*inputs) - target).square().sum() / target.square().sum()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    torch.save({"output": output, "target": target, "losses": losses}, f"{name}-expected.pt")
