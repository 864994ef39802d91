"""Exports one step of distilgpt2 into the current folder, for generate.jl.

It needs `pip install torch transformers`.
"""

import torch
from torch.export import Dim
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

NAME, PROMPT = "distilbert/distilgpt2", "The best thing about a new language is"


class Step(torch.nn.Module):
    """Scores the next token. Its cache of keys and values goes in and out as plain tensors."""

    def __init__(self):
        super().__init__()
        self.model = AutoModelForCausalLM.from_pretrained(NAME)

    def forward(self, tokens, past):
        cache = DynamicCache(past)
        logits = self.model(tokens, past_key_values=cache, logits_to_keep=1).logits
        return logits[0, 0], [(layer.keys, layer.values) for layer in cache.layers]


def past_of(length):
    """For each of 6 layers, the keys and the values of 12 heads."""
    return [(torch.zeros(1, 12, length, 64), torch.zeros(1, 12, length, 64)) for _ in range(6)]


tokenizer = AutoTokenizer.from_pretrained(NAME)
prompt = tokenizer(PROMPT, return_tensors="pt")["input_ids"]
# The example's past is not empty, as export fixes a size that is 0 or 1.
shapes = [{1: Dim.DYNAMIC}, [({2: Dim.DYNAMIC}, {2: Dim.DYNAMIC})] * 6]
program = torch.export.export(Step().eval(), (prompt, past_of(3)), dynamic_shapes=shapes)
torch.export.save(program, "distilgpt2.pt2")
torch.save((prompt, past_of(0)), "distilgpt2-inputs.pt")
torch.save([tokenizer.decode([token]) for token in range(len(tokenizer))], "distilgpt2-words.pt")
