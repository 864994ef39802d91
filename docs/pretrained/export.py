"""Exports two pretrained models into the current folder, each with a sample input.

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


def save(name, model, inputs, varying_axes):
    shapes = [dict.fromkeys(varying_axes, torch.export.Dim.DYNAMIC) for _ in inputs]
    program = torch.export.export(model.eval(), inputs, dynamic_shapes=shapes)
    torch.export.save(program, f"{name}.pt2")
    torch.save(inputs, f"{name}-inputs.pt")


torch.manual_seed(0)
text = AutoTokenizer.from_pretrained(MINILM)(SENTENCES, padding=True, return_tensors="pt")
save("minilm", Embedding(), (text["input_ids"], text["attention_mask"]), [0, 1])
resnet = timm.create_model("resnet18.a1_in1k", pretrained=True)
save("resnet18", resnet, (torch.rand(2, 3, 224, 224),), [0])
