"""Starts CUDA through a wrapper, on a stub for NVIDIA's runtime, while a second thread makes calls.

Run it with the wrapper's path, and with STUB compiled and preloaded.
"""

import ctypes
import sys
import threading

# Two cards, whose memory is the host's. Asking for a card's properties takes a while, as it really
# does, and libc10_cuda does that after it has begun to say that it is initialised.
STUB = """#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <unistd.h>
static thread_local int current;
extern "C" {
int cudaGetDeviceCount(int* count) { return *count = 2, 0; }
int cudaGetDevice(int* device) { return *device = current, 0; }
int cudaSetDevice(int device) { return current = device, 0; }
int cudaGetDeviceProperties(char* properties, int) {
  return usleep(20000), std::memset(properties, 0, 512), 0;
}
int cudaDeviceGetAttribute(int* value, int, int) { return usleep(20000), *value = 0, 0; }
int cudaDeviceGetStreamPriorityRange(int* least, int* most) { return *least = *most = 0; }
int cudaStreamIsCapturing(void*, int* status) { return *status = 0; }
int cudaThreadExchangeStreamCaptureMode(int*) { return 0; }
int cudaStreamSynchronize(void*) { return std::printf("waits for %d\\n", current), 0; }
int cudaMalloc(void** memory, size_t size) { return *memory = std::malloc(size), 0; }
int cudaFree(void* memory) { return std::free(memory), 0; }
int cudaMemGetInfo(size_t* free, size_t* total) {
  return *total = size_t{1} << 33, *free = size_t{1} << (32 - current), 0;
}
int cudaGetLastError() { return 0; }
int cuDevicePrimaryCtxGetState(int, unsigned*, int* is_active) { return *is_active = 1, 0; }
}"""


def main(path):
    wrapper, is_started = ctypes.CDLL(path), threading.Event()

    def call(name, *arguments):
        if getattr(wrapper, name)(*arguments):
            sys.exit(ctypes.c_char_p.in_dll(wrapper, "myerr").value)

    def answer(name, *arguments):
        result = ctypes.c_int64()
        call(name, ctypes.byref(result), *arguments)
        return result.value

    def keep_calling():
        while not is_started.is_set():
            answer("torchart_memory_in_use", 1)
            call("at_empty_cache")

    other = threading.Thread(target=keep_calling, daemon=True)
    other.start()
    for device in (b"cuda:0", b"cuda:1"):
        sizes = (ctypes.c_int64 * 1)(1024)
        answer("aten_empty_memory_format", sizes, 1, None, None, device, None, None)
    is_started.set()
    other.join()
    print(answer("torchart_memory_in_use", 1), answer("torchart_device_room"), flush=True)
    call("at_sync")


if __name__ == "__main__":
    main(sys.argv[1])
