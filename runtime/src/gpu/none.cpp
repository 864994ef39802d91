#include "gpu.h"

void torchart::gpu::synchronize() {}

void torchart::gpu::empty_cache() {}

int64_t torchart::gpu::bytes_in_use() { return 0; }
