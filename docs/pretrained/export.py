"""Saves two pretrained models as TorchScript in the current folder, each with a sample input.

It needs `pip install torch transformers timm`.
"""

import timm
import torch
from transformers import AutoModel, AutoTokenizer

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SENTENCES = ["A cat sits on the mat.", "A kitten rests on a rug.", "Interest rates rose in May."]


class Embedding(torch.nn.Module):
    """Gives one vector of length 1 for each sentence."""

    def __init__(self):
        super().__init__()
        self.encoder = AutoModel.from_pretrained(MINILM)

    def forward(self, tokens, mask):
        states = self.encoder(input_ids=tokens, attention_mask=mask).last_hidden_state
        return torch.nn.functional.normalize((states * mask.unsqueeze(-1)).sum(1))


def save(name, model, *inputs):
    torch.jit.trace(model.eval(), inputs).save(f"{name}.pt")
    torch.save(inputs, f"{name}-inputs.pt")


torch.manual_seed(0)
text = AutoTokenizer.from_pretrained(MINILM)(SENTENCES, padding=True, return_tensors="pt")
save("minilm", Embedding(), text["input_ids"], text["attention_mask"])
save("resnet18", timm.create_model("resnet18.a1_in1k", pretrained=True), torch.rand(1, 3, 224, 224))
