"""What a CUDA build adds: NVIDIA's libraries and headers, and GPU architectures."""
