"""The benchmark's side in Python's eager mode. It prints what benchmarks/models.jl does."""

import os
import re
import statistics
import sys
import timeit
from pathlib import Path

import torch

from support.pytorch.judging import import_timm

timm = import_timm()
import transformers  # noqa: E402

os.chdir(sys.argv[1])
measure, name = sys.argv[2:]


def eager_model():
    """The model, and a function that calls it."""
    inputs = torch.load(f"{name}-inputs.pt")
    if name == "resnet18":
        model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
        return model, lambda: model(*inputs)
    if name == "minilm":
        model = transformers.AutoModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
        tokens, mask = inputs
        return model, lambda: torch.nn.functional.normalize(
            (model(tokens, mask).last_hidden_state * mask.unsqueeze(-1)).sum(1)
        )
    model = transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
    with torch.no_grad():
        past = [(each.keys, each.values) for each in model(inputs[0]).past_key_values.layers]
    token = inputs[0][:, :1]
    return model, lambda: model(token, past_key_values=transformers.DynamicCache(past))


def median(work, count):
    return statistics.median(timeit.repeat(work, number=1, repeat=count)[count // 5 :])


def call():
    with torch.no_grad():
        return median(eager_model()[1], 100)


def training():
    model, run = eager_model()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-6)

    def step():
        optimizer.zero_grad()
        run().sum().backward()
        optimizer.step()

    return median(step, 25)


def loading():
    return timeit.timeit(lambda: torch.export.load(f"{name}.pt2"), number=1)


seconds = globals()[measure]()
print(seconds, int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024)
