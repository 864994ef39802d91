"""Fine-tunes in the usual ways, and trains the potential of the guide."""

import copy
import os
import re
import sys
from pathlib import Path

import torch
from torch import nn
from torch.func import functional_call

GUIDE = Path(__file__).parents[3] / "docs/guides/train-a-scientific-model.md"
os.chdir(sys.argv[1])


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(4, 6), nn.BatchNorm1d(6), nn.Dropout(0.2), nn.Tanh())
        self.layers = nn.ModuleList([nn.Linear(6, 6), nn.Linear(6, 6)])
        self.layers[1].weight = self.layers[0].weight
        self.head = nn.Linear(6, 2)

    def forward(self, x):
        x = self.encoder(x)
        for layer in self.layers:
            x = layer(x).to(torch.float32).tanh()
        return self.head(x)


torch.manual_seed(0)
start, x, y = Net(), torch.randn(16, 4), torch.randn(16, 2)
for mode in ("train", "eval"):
    model = copy.deepcopy(start).train(mode == "train")
    torch.export.save(torch.export.export(model, (x,)), f"tuned-{mode}.pt2")
torch.jit.script(start).save("tuned.pt")
torch.jit.trace(copy.deepcopy(start), x, check_trace=False).save("traced.pt")
torch.manual_seed(1)
recorded = {"x": x, "y": y, "a": torch.randn(2, 6), "b": torch.zeros(6, 2)}


def losses(predict, trained, limit=None):
    optimizer, found = torch.optim.SGD(trained, lr=0.2), []
    for step in range(6):
        torch.manual_seed(step)
        optimizer.zero_grad()
        loss = nn.functional.mse_loss(predict().float(), y)
        loss.backward()
        found.append(loss.item())
        if limit:
            found.append(nn.utils.clip_grad_norm_(trained, limit).item())
        optimizer.step()
    return found


def low_rank(model):
    a, b = (recorded[name].clone().requires_grad_() for name in "ab")
    weight = model.requires_grad_(False).layers[0].weight
    return losses(lambda: functional_call(model, {"layers.0.weight": weight + b @ a}, x), [a, b])


def frozen(model):
    model.encoder.requires_grad_(False)
    model.layers[0].requires_grad_(False)
    return losses(lambda: model(x), model.parameters())


def clipped(model):
    return losses(lambda: model(x), [*model.parameters()], limit=0.5)


def mixed(model):
    return losses(torch.autocast("cpu", torch.bfloat16)(lambda: model(x)), model.parameters())


def evaluated(model):
    losses(lambda: model(x), model.parameters())
    return model.eval()(x).detach()


for way in (low_rank, frozen, clipped, mixed, evaluated):
    recorded[way.__name__] = way(copy.deepcopy(start))
# TorchScript has rules of its own for autocast.
recorded["mixed script"] = mixed(torch.jit.load("tuned.pt"))

recurrent = nn.GRU(4, 2)


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.cell = recurrent

    def forward(self, x):
        return self.cell(x.unsqueeze(1))[0].squeeze(1)


torch.jit.script(Recurrent()).save("recurrent.pt")
doubled = {"weight_hh_l0": 2 * recurrent.weight_hh_l0}
recorded["recurrent"] = functional_call(recurrent, doubled, x)[0].detach()

guide = {}
exec(re.search(r"(?s)```python\n(.*?)```", GUIDE.read_text())[1], guide)
potential, data = guide["model"], guide["data"]
optimizer, recorded["potential"] = torch.optim.Adam(potential.parameters(), lr=0.05), []
for _ in range(100):
    positions = data["x"].clone().requires_grad_()
    energies = potential(positions)
    forces = -torch.autograd.grad(energies.sum(), positions, create_graph=True)[0]
    loss = nn.functional.mse_loss(energies, data["energies"])
    loss = loss + nn.functional.mse_loss(forces, data["forces"])
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    recorded["potential"].append(loss.item())
torch.save(recorded, "tuning.pt")
