"""Architectures from transformers and timm, with small random weights."""

import os
import sys

import torch
from torch.export import Dim

from support.pytorch.judging import import_timm, judge

timm = import_timm()
import transformers  # noqa: E402, as it imports torchvision too

os.chdir(sys.argv[1])
torch.manual_seed(0)

SMALL = {"hidden_size": 16, "intermediate_size": 24, "num_attention_heads": 2}
SMALL |= {"num_hidden_layers": 1}
TEXT = SMALL | {"vocab_size": 50, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
DECODER = TEXT | {"num_key_value_heads": 1, "head_dim": 8, "use_cache": False}
IMAGE = SMALL | {"image_size": 16, "patch_size": 8}
BOTH_SIDES = {"d_model": 16, "use_cache": False, "decoder_start_token_id": 1}
BOTH_SIDES |= {name: TEXT[name] for name in TEXT if "token" in name or "vocab" in name}
for side in ("encoder", "decoder"):
    BOTH_SIDES |= {f"{side}_layers": 1, f"{side}_attention_heads": 2, f"{side}_ffn_dim": 24}
WAVES = SMALL | {"conv_dim": (8, 8), "conv_stride": (5, 2), "conv_kernel": (10, 3)}
WAVES |= {"num_conv_pos_embeddings": 4, "num_conv_pos_embedding_groups": 2}


def tokens(batch, length):
    return torch.randint(3, 50, (batch, length))


def text(batch, length):
    mask = torch.ones(batch, length, dtype=torch.int64)
    mask[1:, -1] = 0
    return {"input_ids": tokens(batch, length), "attention_mask": mask}


def translation(batch, length):
    return text(batch, length) | {"decoder_input_ids": tokens(batch, 2 * length - 1)}


def images(batch, _):
    return {"pixel_values": torch.randn(batch, 3, 16, 16)}


def waves(batch, _):
    return {"input_values": torch.randn(batch, 120)}


def speech(batch, length):
    return {"input_features": torch.randn(batch, 8, 12), "decoder_input_ids": tokens(batch, length)}


def spectra(batch, _):
    return {"input_values": torch.randn(batch, 24, 16)}


FROM_TRANSFORMERS = [
    ("BertForMaskedLM", text, TEXT),
    ("DistilBertModel", text, TEXT | {"hidden_dim": 24}),
    ("RobertaModel", text, TEXT),
    ("AlbertModel", text, TEXT | {"embedding_size": 8, "num_hidden_layers": 2}),
    ("MPNetModel", text, TEXT),
    ("GPT2LMHeadModel", text, TEXT | {"use_cache": False}),
    ("LlamaForCausalLM", text, DECODER),
    ("Qwen3ForCausalLM", text, DECODER | {"tie_word_embeddings": True}),
    ("GemmaForCausalLM", text, DECODER),
    ("T5ForConditionalGeneration", translation, {"d_kv": 8, "d_ff": 24, "num_heads": 2}),
    ("BartForConditionalGeneration", translation, BOTH_SIDES),
    ("WhisperModel", speech, BOTH_SIDES | {"num_mel_bins": 8, "max_source_positions": 6}),
    ("Wav2Vec2Model", waves, WAVES),
    ("ASTModel", spectra, SMALL | {"max_length": 24, "num_mel_bins": 16, "patch_size": 8}),
    ("ViTModel", images, IMAGE),
    ("Dinov2Model", images, IMAGE),
    ("SwinModel", images, {"image_size": 16, "embed_dim": 8, "depths": [2], "window_size": 2}),
]
FROM_TIMM = ["test_resnet", "test_efficientnet", "test_convnext", "test_nfnet", "test_mambaout"]

for name, inputs, settings in FROM_TRANSFORMERS:
    kind = getattr(transformers, name)
    if name.startswith("T5"):
        settings |= {"d_model": 16, "num_layers": 1, "vocab_size": 50, "use_cache": False}
    if name.startswith("Swin"):
        settings |= {"num_heads": [2]}
    example = inputs(3, 5)
    shapes = {
        key: dict.fromkeys(range(1 if value.is_floating_point() else 2), Dim.DYNAMIC)
        for key, value in example.items()
    }
    model = kind(kind.config_class(**settings)).eval()
    judge(name, model, example, inputs(2, 7), inputs(1, 1), shapes=shapes)

for name in FROM_TIMM:
    # One of them in training, where batch normalization changes its buffers.
    model = timm.create_model(name, num_classes=5).train(name == "test_resnet")
    calls = [(torch.randn(batch, 3, 64, 64),) for batch in (2, 3, 1)]
    judge(name, model, *calls, shapes=[{0: Dim.DYNAMIC}])
