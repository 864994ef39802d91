"""Models that are refused as they come, each also as the error or the manual says to export it."""

import os
import re
import sys
from pathlib import Path

import torch
import transformers
from torch import nn
from torchao.quantization import Int8WeightOnlyConfig, quantize_

from support.pytorch.judging import import_timm

import_timm()
os.chdir(sys.argv[1])
torch.manual_seed(0)
MANUAL = Path(__file__).parents[3] / "docs/reference/models.md"
expected = {}


def save(name, model, *inputs, change=lambda program: program):
    torch.export.save(change(torch.export.export(model, inputs)), f"{name}.pt2")
    expected[name] = (inputs, model(*inputs).detach())


class Logits(nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, tokens):
        return self.model(tokens, use_cache=False).logits


SMALL = {"vocab_size": 30, "hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
SMALL |= {"num_attention_heads": 2, "num_key_value_heads": 2}
tokens = torch.randint(30, (1, 4))
for name, options in (
    ("experts", {}),
    ("experts-mended", {"experts_implementation": "batched_mm"}),
):
    config = transformers.MixtralConfig(**SMALL, num_local_experts=4)
    save(
        name,
        Logits(transformers.AutoModelForCausalLM.from_config(config, **options).eval()),
        tokens,
    )

llama = transformers.LlamaForCausalLM(transformers.LlamaConfig(**SMALL)).eval()
llama.generation_config = transformers.GenerationConfig(
    use_cache=True,
    cache_implementation="static",
    cache_config={"batch_size": 1, "max_cache_len": 8},
)
cached = transformers.TorchExportableModuleWithStaticCache(llama)
keywords = {"input_ids": tokens[:, :1], "cache_position": torch.tensor([0])}
torch.export.save(torch.export.export(cached, (), keywords), "cached.pt2")
expected["cached"] = (keywords, llama(tokens[:, :1]).logits.detach())

x, int8 = torch.randn(2, 8), nn.Sequential(nn.Linear(8, 8))
quantize_(int8, Int8WeightOnlyConfig())
save("int8", int8, x)
save("int8-mended", int8, x, change=lambda program: program.run_decompositions())


def as_the_manual_says(program):
    names = {"torch": torch, "program": program}
    exec(re.search(r"(?s)```python\n(.*?)```", MANUAL.read_text())[1], names)
    return names["program"]


class Rounding(nn.Module):
    def forward(self, x):
        operators, limits = torch.ops.quantized_decomposed, (-128, 127, torch.int8)
        rounded = operators.quantize_per_tensor(x, 0.1, 3, *limits)
        scales, zeros = torch.arange(8.0), torch.zeros(8, dtype=torch.int64)
        by_channel = operators.dequantize_per_channel(rounded, scales, zeros, 1, *limits)
        return operators.dequantize_per_tensor(rounded, 0.1, 3, *limits) + by_channel


__import__("torch.ao.quantization.fx._decomposed")
save("pt2e", Rounding(), x)
save("pt2e-mended", Rounding(), x, change=as_the_manual_says)

torch.backends.quantized.engine = "qnnpack"
dynamic = torch.ao.quantization.quantize_dynamic(nn.Sequential(nn.Linear(8, 8)))
torch.jit.script(dynamic).save("qnnpack.pt")
expected["qnnpack"] = ((x,), dynamic(x))

torch.classes.load_library(sys.argv[2])


class WithClass(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = torch.classes.mine.Scale(3)

    def forward(self, x):
        return self.scale.apply(x)


torch.jit.script(WithClass()).save("class.pt")
expected["class"] = ((x,), 3 * x)
torch.save(expected, "remedies.pt")
