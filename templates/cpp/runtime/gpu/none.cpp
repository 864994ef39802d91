#include "gpu.h"

void torchart::gpu::synchronize() {}

void torchart::gpu::empty_cache() {}
