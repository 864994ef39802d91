"""Exports a model, and records what it gives itself, for tests/julia/bindings/judged.jl."""

import copy
from collections.abc import Mapping

import torch
from torch.utils import _pytree


def plain(value):
    """As Julia gets it: whatever has names is a dict."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(plain, value))
    return value.detach().clone() if isinstance(value, torch.Tensor) else value


def record(model, arguments, keywords):
    call = {"arguments": plain(arguments), "keywords": plain(keywords)}
    arguments, keywords = copy.deepcopy((arguments, keywords))
    model.zero_grad()
    torch.manual_seed(1)
    output = model(*arguments, **keywords)
    tracked = [x for x in _pytree.tree_leaves(output) if getattr(x, "requires_grad", False)]
    if tracked:
        sum((each + 1).sin().sum() for each in tracked).backward()
    return call | {
        "output": plain(output),
        "gradients": plain({name: each.grad for name, each in model.named_parameters()}),
        "buffers": plain(dict(model.named_buffers())),
        "arguments afterwards": plain(arguments),
    }


def judge(name, model, *calls, shapes=None, change=None, strict=False):
    """The first call is the example. A call is arguments, keywords, or a list of both."""
    pairs = [
        ((), call) if isinstance(call, dict) else call if isinstance(call, list) else (call, {})
        for call in calls
    ]
    program = torch.export.export(
        model, *copy.deepcopy(pairs[0]), dynamic_shapes=shapes, strict=strict
    )
    torch.export.save(change(program) if change else program, f"{name}.pt2", extra_files=EXTRA)
    expected = {"names": [each for each, _ in model.named_parameters()]}
    expected["state names"] = [*model.state_dict()]
    expected["state"] = plain(model.state_dict())
    torch.save(expected | {"calls": [record(model, *pair) for pair in pairs]}, f"{name}.judged")


EXTRA = {"labels.txt": "cat\nkäfer\n"}


def import_timm():
    # It imports torchvision, which is here without the library that defines these.
    for name in ("nms", "qnms"):
        torch.library.define(f"torchvision::{name}", "(Tensor a, Tensor b, float c) -> Tensor")
    return __import__("timm")
