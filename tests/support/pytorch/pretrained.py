"""Exports the examples' models and Whisper, and saves what PyTorch gets from them."""

import os
import runpy
import sys
from pathlib import Path

import torch

from support.pytorch.judging import import_timm, judge

import_timm()
from transformers import AutoProcessor, WhisperForConditionalGeneration  # noqa: E402

os.chdir(sys.argv[1])
EXAMPLES = Path(__file__).parents[3] / "docs/pretrained"
encoders = runpy.run_path(str(EXAMPLES / "export.py"))
decoder = runpy.run_path(str(EXAMPLES / "export_gpt2.py"))

for name, model in (("minilm", encoders["Embedding"]().eval()), ("resnet18", encoders["resnet"])):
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

tokens = decoder["Step"]().model.generate(decoder["prompt"], do_sample=False, max_new_tokens=30)[0]
expected = {"tokens": tokens[-30:].tolist(), "text": decoder["tokenizer"].decode(tokens)}
torch.save(expected, "distilgpt2-expected.pt")

WHISPER = "openai/whisper-tiny"
whisper = WhisperForConditionalGeneration.from_pretrained(WHISPER, use_cache=False).eval()
chirp = (torch.arange(32_000.0).square() / 200_000).sin().numpy()
features = AutoProcessor.from_pretrained(WHISPER)(chirp, sampling_rate=16_000, return_tensors="pt")
start = torch.tensor([[50258, 50259, 50359, 50363]])
# With one token, the keys' true gradient is zero, and PyTorch's own export rounds it differently.
calls = [dict(features, decoder_input_ids=start[:, :length].clone()) for length in (4, 2)]
shapes = {"input_features": None, "decoder_input_ids": {1: torch.export.Dim.DYNAMIC}}
judge("whisper", whisper, *calls, shapes=shapes)
