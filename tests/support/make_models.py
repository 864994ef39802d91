"""Run under PyTorch: writes small models of each kind, and what PyTorch gets from them."""

import os
import sys
import warnings

import torch
from torch import Tensor, nn

os.chdir(sys.argv[1])
torch.manual_seed(0)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(4, 8), nn.BatchNorm1d(8), nn.Tanh(), nn.Linear(8, 2))

    def forward(self, x: Tensor, scale: float = 1.0):
        return self.body(x) * scale

    @torch.jit.export
    def describe(self, rows: list[Tensor], names: dict[str, int], pair: tuple[bool, str]):
        return {name: rows[at] for name, at in names.items()}, [len(rows)], pair, self.training


class Nested(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(4, 2)

    def forward(self, x, extra, *, shift):
        y = self.layer(x) + shift
        return {"sum": y + extra["a"], "größe": [y * extra["b"], (y.sum(),)]}


def fine_tune(model, x, y):
    optimizer, losses = torch.optim.SGD(model.parameters(), lr=0.1), []
    for _ in range(5):
        optimizer.zero_grad()
        loss = nn.functional.mse_loss(model(x), y)
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


class Habits(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer, self.temperature = nn.Linear(4, 2), 0.5

    def forward(self, x: Tensor):
        warnings.warn("the model warns", stacklevel=1)
        return x.view(-1) / self.temperature

    @torch.jit.export
    def on_a_gpu(self, x: Tensor):
        return x.to(torch.device("cuda:0"))


class Changing(nn.Module):
    def forward(self, x: Tensor, other: Tensor):
        return x.add_(1)[1:], other * 2


torch.jit.script(Changing()).save("changing.pt")
torch.export.save(torch.export.export(Changing(), (torch.ones(6), torch.ones(6))), "changing.pt2")

net, x, y = Net().eval(), torch.randn(6, 4), torch.randn(6, 2)
torch.jit.script(net).save("net.pt")
torch.save(net.state_dict(), "weights.pt")
torch.jit.script(Habits()).save("habits_for_aotinductor.pt", _extra_files={"labels.txt": "a\0é"})
expected = {"x": x, "y": y, "output": net(x).detach(), "counts": torch.arange(6).view(2, 3).t()}
expected["losses"] = fine_tune(net.train(), x, y)
adam = torch.optim.Adam(net.parameters())
adam.step()
checkpoint = {"epoch": 3, "model": net.state_dict(), "optimizer": adam.state_dict()}
checkpoint |= {"half": x.bfloat16(), "named": dict(net.named_parameters())}
torch.save(checkpoint, "checkpoint.pt")

linear = torch.export.export(nn.Linear(4, 2), (x,), dynamic_shapes=[{0: torch.export.Dim.DYNAMIC}])
torch.export.save(linear, "linear.pt2")

nested, inputs, keywords = Nested().eval(), (x, {"a": y, "b": y + 1}), {"shift": y[0].clone()}
rows = {0: torch.export.Dim("rows", max=50)}
shapes = {"x": rows, "extra": {"a": rows, "b": rows}, "shift": None}
exported = torch.export.export(nested, inputs, keywords, dynamic_shapes=shapes)
# A precompiled header would take longer than it saves on one model.
configs = {"aot_inductor.precompile_headers": False, "cpp.simdlen": 1, "cpp.vec_isa_ok": False}
torch._inductor.aoti_compile_and_package(
    exported, package_path="nested.pt2", inductor_configs=configs
)
with torch.no_grad():
    expected["nested"] = [
        nested(x[:count], {"a": y[:count], "b": y[:count] + 1}, **keywords) for count in (6, 1, 0)
    ]
torch.save(expected, "expected.pt")
