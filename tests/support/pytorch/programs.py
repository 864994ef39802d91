"""Small programs that between them use every part of torch.export's schema that we run."""

import math
import os
import sys
from collections import namedtuple

import torch
from torch import nn
from torch.export import Dim
from torch.nn import functional

from support.pytorch.judging import judge

os.chdir(sys.argv[1])
torch.manual_seed(0)
# Older releases cannot save all of these, and are given only the first few.
IS_OLD = torch.__version__ < "2.13"
ANY = Dim.AUTO


class Program(nn.Module):
    """A function of one tensor as a model with two layers."""

    def __init__(self, function):
        super().__init__()
        self.function, self.a, self.b = function, nn.Linear(4, 4), nn.Linear(4, 4)

    def forward(self, x):
        return self.function(self, x)


def rows(*counts):
    return [(torch.randn(count, 4),) for count in counts]


def decomposed(program):
    return program.run_decompositions()


class Stateful(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Linear(4, 4), nn.Linear(4, 4)
        self.second.weight = self.first.weight
        self.frozen = nn.Parameter(torch.randn(4), requires_grad=False)
        # Another release may draw other numbers.
        self.norm, self.drop = nn.BatchNorm1d(4), nn.Dropout(0 if IS_OLD else 0.25)
        self.register_buffer("calls", torch.zeros((), dtype=torch.int64))
        self.register_buffer("scale", torch.randn(4, 4).t()[1], persistent=False)
        self.shift = torch.randn(4)

    def forward(self, x, total):
        self.calls += 1
        total.add_(x.sum(0))
        y = self.drop(self.norm(self.second(self.first(x).tanh())))
        return y * self.scale + self.shift + self.frozen + torch.tensor([1.0, 2, 3, 4]) * self.calls


class Nested(nn.Module):
    def forward(self, pair, extra, times, *, shift, mode):
        y = (pair[0] + pair[1][0]) * times + shift + extra["a"] - extra["größe"]
        return {"sum": y, "more": [y.view(-1), (y.sum(), None)], "mode": len(mode)}


class Derived(nn.Module):
    def forward(self, longer, double, x):
        return x + longer[1:] + double[::2]


class Sharing(nn.Module):
    """Its tensors are used out of their order or not at all, and some share memory."""

    def __init__(self):
        super().__init__()
        self.late, self.early = nn.Parameter(torch.randn(4)), nn.Parameter(torch.randn(4))
        self.register_buffer("same_values", self.early.detach())
        self.apart = nn.Parameter(self.early.data)
        self.a, self.unused, self.b, self.tied = (nn.Linear(4, 4) for _ in range(4))
        self.a.register_buffer("shift", torch.ones(4))
        self.tied.weight = self.a.weight

    def forward(self, x):
        y = self.tied(self.a(self.b(x * self.early)) + self.a.shift)
        return y * self.late + self.same_values**2 + self.apart.sin()


class Counting(nn.Module):
    def forward(self, x, times):
        n = x.shape[0]
        return x * times + (1 if 2**n > 5 and n * 2**60 < 2**69 else 2)


class Twice(nn.Module):
    def forward(self, a, b):
        return a.add_(1) + b.mul_(2)


def uncached(model, x):
    with torch.autocast("cpu", torch.bfloat16, cache_enabled=False):
        return model.a(model.a(model.a(x)))


def one_sided(model, x):
    return torch.cond(x.sum() > 0, lambda y: model.a(y), lambda y: model.b(y), (x,))


def large_numbers(model, x):
    wide = model.a(x).float() * 1e10 / 5e9
    return model.b(wide.to(x.dtype)).masked_fill(x > 9, -1e9).softmax(-1) + wide.to(x.dtype)


def sizes(_, x):
    n = x.shape[0]
    counts = [n // 2, (n - 7) // 2, (n - 7) % 3, n * n, n**2, -n, torch.sym_max(n, 4)]
    counts += [torch.sym_min(n, 4), torch.sym_int(n / 2), torch.sym_ite(n > 3, n, n + 9)]
    return x * (n / 3) + x.new_ones(n + 1, 4)[1:] / torch.sym_sqrt(n + 1), counts


def arguments(model, x):
    y = model.a(x)
    picked = y[:, torch.tensor([0, 2])].masked_fill(x[:, :2] > 5, -math.inf).clamp(max=math.inf)
    image = y.view(1, 1, -1, 4).contiguous(memory_format=torch.channels_last)
    larger = functional.interpolate(image, scale_factor=(2.0, 1.5))
    joined = torch.cat(y.split([1, 3], 1)[::-1], 1) + torch.einsum("ij,kj->ik", y, model.b.weight)
    imaginary = y if IS_OLD else (y.double() * 2j).imag.float()
    rest = imaginary, y.max(1).indices, y.sum(), functional.pad(y, (1, 0))
    return (
        picked,
        functional.max_pool2d(larger, 2),
        joined,
        functional.gelu(y, approximate="tanh"),
        rest,
    )


def modes(model, x):
    with torch.no_grad():
        fixed = model.a(x)
    with torch.autocast("cpu", torch.bfloat16):
        narrow = model.b(x)
    return fixed + model.b(x), narrow


def branches(model, x):
    return torch.cond(
        x.sum() > 0, lambda y: model.a(y).cos(), lambda y: model.a(y) * 2, (model.b(x),)
    )


def depends_on_values(model, x):
    count = (x > 0).sum().item()
    return model.a(x)[x > 0], torch.ones(count), x * x.max().item()


def loops(model, x):
    def step(i, y):
        return i + 1, model.a(y).tanh()

    # PyTorch's own gradient is wrong unless what is carried wants one from the start.
    return torch.while_loop(lambda i, _: i < 3, step, (torch.tensor(0), model.b(x)))[1]


def maps(model, x):
    from torch._higher_order_ops.map import map as map_rows

    return map_rows(lambda row: model.a(row).sin(), x)


def scans(model, x):
    from torch._higher_order_ops import scan

    def step(state, row):
        following = model.a(state + row).tanh()
        return following, following * 2

    products = torch.ops.higher_order.associative_scan(lambda a, b: [a * b], [x], ())
    return scan(step, torch.zeros(4), x), products[0]


def half_way(model, x):
    """As a language model normalizes, masks and makes positions, in float32 whatever its dtype."""
    wide = (model.a(x) * 1000).float()
    y = model.b((wide * wide.square().mean(-1, keepdim=True).rsqrt()).to(x.dtype))
    mask = torch.full((4,), torch.finfo(x.dtype).min, dtype=x.dtype).masked_fill(x[0] < 9, 0)
    return model.b((y + mask + torch.arange(4.0).to(x.dtype)).softmax(-1))


def stateful_calls():
    return [(x, torch.zeros(4)) for (x,) in rows(5, 7, 9)]


def nested_call(count):
    (x,), (y,), (z,), (w,) = rows(count, count, count, count)
    return [((x, [y]), {"a": z, "größe": w}, 3), {"shift": torch.randn(4), "mode": "fast"}]


batch = Dim("batch", max=100)
each = {0: batch}
if torch.__version__ >= "2.6":
    judge("stateful", Stateful(), *stateful_calls(), shapes=[each, None])
judge("arguments", Program(arguments), *rows(4, 4))
judge("branches", Program(branches), *[(x.abs() * s,) for (x,) in rows(3) for s in (1, -1)])
shapes = [(each, [each]), {"a": each, "größe": each}, None, None, None]
judge("nested", Nested(), *map(nested_call, (3, 100, 1, 0)), shapes=shapes)
few = Dim("few", min=3, max=9)
calls = [[x for (x,) in rows(n + 1, 2 * n, n)] for n in (4, 9)]
judge("derived", Derived(), *map(tuple, calls), shapes=[{0: few + 1}, {0: 2 * few}, {0: few}])
for strict in (False, True):
    judge(f"sharing-{strict}", Sharing(), *rows(2), strict=strict)
if IS_OLD:
    sys.exit()

Pair = namedtuple("Pair", ["left", "right"])
torch.utils._pytree._register_namedtuple(Pair, serialized_type_name="Pair")
judge("named", Program(lambda model, x: Pair(model.a(x), x + 1)), *rows(2))
judge("functional", Stateful().eval(), *stateful_calls(), shapes=[each, None], change=decomposed)
judge("mutating", Program(lambda m, x: m.a(x.mul_(2))), *rows(2), change=decomposed)
judge("sizes", Program(sizes), *rows(5, 2, 8, 1, 0), shapes=[{0: ANY}])
judge(
    "guarded",
    Program(lambda _, x: x + (1 if x.shape[0] % 3 else 2)),
    *rows(6, 9),
    shapes=[{0: ANY}],
)
calls = [(*x, times) for x, times in zip(rows(4, 70), (3, -2), strict=True)]
judge("counting", Counting(), *calls, shapes=[{0: ANY}, Dim.DYNAMIC])
for function in (uncached, one_sided, large_numbers):
    judge(function.__name__, Program(function), *rows(3))
judge("twice", Twice(), (torch.ones(2, 3), torch.ones(2, 3)))
judge("strided", Program(lambda _, x: x.as_strided((3,), (2,))), *rows(2))
judge("half_way", Program(half_way), *rows(3))
judge("strict", Program(half_way), *rows(3, 2), shapes=[{0: ANY}], strict=True)
judge("modes", Program(modes), *rows(3))
judge("values", Program(depends_on_values), *rows(3, 3))
judge("transposed", Program(lambda _, x: x.t().view(-1)), (torch.randn(4, 3).t(),))
for function in (loops, maps, scans):
    judge(function.__name__, Program(function), *rows(3, 3))


def chain(_, x):
    for _ in range(40):
        x = x.sin()
    return x


def prints(_, x):
    torch.ops.aten._print("")
    return x + 1


def attended(model, x):
    heads = model.a(x).view(1, -1, 2, 2).transpose(1, 2)
    return functional.scaled_dot_product_attention(heads, heads, heads).transpose(1, 2)


def attention(model, x):
    # On the CPU it lies so already, and so export leaves `contiguous` out.
    return model.b(attended(model, x).contiguous().view(-1, 4))


def written_attention(model, x):
    y = attended(model, x.detach()).detach()
    y.view(-1, 4).add_(x)
    return y


class Splitting(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("cuts", torch.tensor([0, 3]))

    def forward(self, x):
        return x.tensor_split(self.cuts + torch.ones(2, dtype=torch.int64))


for function in (attention, written_attention):
    judge(function.__name__, Program(function), *rows(3))
judge("splitting", Splitting(), *rows(6))
judge("split_by_values", Program(lambda _, x: x.tensor_split((x > -9).sum(0)[:1] - 1)), *rows(3))
judge("effects", Program(prints), *rows(2), change=decomposed)
judge("chain", Program(chain), *rows(2), shapes=[{0: ANY}])

torch.library.define("elsewhere::twice", "(Tensor x) -> Tensor")
torch.library.impl("elsewhere::twice", "default", lambda x: x * 2)
torch.library.register_fake("elsewhere::twice", torch.empty_like)
missing = Program(lambda _, x: torch.ops.elsewhere.twice(x))
torch.export.save(torch.export.export(missing, *rows(2)), "missing.pt2")
vectorized = Program(lambda _, x: torch.vmap(torch.sum)(x))
torch.export.save(torch.export.export(vectorized, *rows(2)), "vmap.pt2")
torch.jit.script(Sharing()).save("sharing.pt")
