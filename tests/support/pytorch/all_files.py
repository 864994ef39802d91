"""Runs four of the scripts here in one process, as importing PyTorch takes longer than most."""

from importlib import import_module

for name in ("programs", "training", "tuning", "weights"):
    import_module(f"support.pytorch.{name}")
