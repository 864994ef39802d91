#include "devices_in_use.h"
#include "gpu.h"

void torchart::gpu::empty_cache() {}

int64_t torchart::gpu::bytes_in_use(c10::Device) { return 0; }

int64_t torchart::gpu::room(c10::Device) { return kUnknownRoom; }
