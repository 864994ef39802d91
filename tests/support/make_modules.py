"""Run under PyTorch: writes the TorchScript modules that tests load into the folder given."""

import sys
from pathlib import Path

import torch


class Affine(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(2, 2).double()
        self.layer.weight.data = torch.tensor([[1.0, 2.0], [3.0, 4.0]]).double()
        self.layer.bias.data = torch.tensor([10.0, 20.0]).double()

    def forward(self, x):
        return self.layer(x)


class Mixed(torch.nn.Module):
    def forward(self, x: torch.Tensor, pair: tuple[int, float]):
        count, factor = pair
        if count < 0:
            raise ValueError("count is negative")
        return x * factor, count + 1, factor / 2


class Pair(torch.nn.Module):
    def forward(self, x):
        return x, x


class Collections(torch.nn.Module):
    def forward(self, rows: list[list[int]], scales: dict[str, torch.Tensor], extra: str | None):
        return {name: scale * sum(rows[-1]) for name, scale in scales.items()}, extra is None


for module in (Affine, Mixed, Pair, Collections):
    torch.jit.script(module()).save(str(Path(sys.argv[1]) / f"{module.__name__.lower()}.pt"))
