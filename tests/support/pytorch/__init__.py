"""Scripts that run under PyTorch, each in the folder that it is given."""
