"""Trains with each optimizer. With `resume`, it goes on from the files that Julia has saved."""

import os
import sys

import torch
from torch import nn

os.chdir(sys.argv[1])
RUNS = [
    ("SGD", {"lr": 0.1}),
    ("SGD", {"lr": 0.05, "momentum": 0.9, "nesterov": True, "weight_decay": 0.01}),
    ("SGD", {"lr": 0.01, "momentum": 0.5, "dampening": 0.2, "maximize": True}),
    ("Adam", {}),
    ("Adam", {"lr": 0.02, "betas": (0.8, 0.9), "amsgrad": True, "weight_decay": 0.1}),
    ("AdamW", {"lr": 0.02}),
]


def start():
    torch.manual_seed(0)
    # More than ten layers, so that their names do not sort as they are numbered.
    middle = [layer for _ in range(5) for layer in (nn.Linear(6, 6), nn.Tanh())]
    model = nn.Sequential(nn.Linear(4, 6, bias=False), nn.BatchNorm1d(6), *middle, nn.Linear(6, 2))
    return model, torch.randn(16, 4), torch.randn(16, 2)


def losses(model, optimizer, x, y):
    found = []
    for _ in range(15):
        optimizer.zero_grad()
        loss = nn.functional.mse_loss(model(x), y)
        loss.backward()
        optimizer.step()
        found.append(loss.item())
    return found


def in_half_precision():
    decaying = {"lr": 0.03, "weight_decay": 0.01, "eps": 1e-3}
    for dtype in (torch.float16, torch.bfloat16):
        for kind, settings in (("SGD", {"lr": 0.01, "momentum": 0.9}), ("AdamW", decaying)):
            first = torch.randn(100).to(dtype)
            weight = first.clone().requires_grad_()
            optimizer = getattr(torch.optim, kind)([weight], **settings)
            for _ in range(30):
                optimizer.zero_grad()
                weight.sin().sum().backward()
                optimizer.step()
            yield kind, settings, first, weight.detach()


def record():
    model, x, y = start()
    torch.export.save(torch.export.export(model, (x,)), "trained.pt2")
    torch.jit.script(model).save("trained.pt")
    runs = []
    for number, (kind, settings) in enumerate(RUNS, 1):
        model, x, y = start()
        optimizer = getattr(torch.optim, kind)(model.parameters(), **settings)
        first = losses(model, optimizer, x, y)
        states = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
        torch.save(states, f"python-{number}.pt")
        runs.append((kind, settings, first, losses(model, optimizer, x, y)))
    torch.save({"x": x, "y": y, "runs": runs, "halves": [*in_half_precision()]}, "runs.pt")


def resume():
    for number, (kind, _, _, unbroken) in enumerate(torch.load("runs.pt")["runs"], 1):
        model, x, y = start()
        optimizer = getattr(torch.optim, kind)(model.parameters())
        saved = torch.load(f"julia-{number}.pt", weights_only=True)
        model.load_state_dict(saved["model"])
        optimizer.load_state_dict(saved["optimizer"])
        torch.testing.assert_close(losses(model, optimizer, x, y), unbroken, rtol=1e-5, atol=0)


resume() if sys.argv[2:] == ["resume"] else record()
