"""The parts of a Yggdrasil recipe. release/recipe.py puts them together."""
