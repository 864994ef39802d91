"""Which libraries an artifact ships, NVIDIA's included."""
