"""NVIDIA's containers of GPU code: reading, counting and pruning them."""
