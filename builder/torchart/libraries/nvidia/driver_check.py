"""Prints what NVIDIA's driver supports as JSON, or exits with why there is none.

It is a process of its own, as a broken driver may crash whatever starts it.
"""

import ctypes
import json
import sys
from ctypes import byref, c_int

CAPABILITY_MAJOR, CAPABILITY_MINOR = 75, 76


def main() -> None:
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        sys.exit("There is no NVIDIA driver")
    if status := driver.cuInit(0):
        sys.exit(f"NVIDIA's driver does not start (error {status})")
    version, count, device, major, minor = (c_int() for _ in range(5))
    driver.cuDriverGetVersion(byref(version))
    driver.cuDeviceGetCount(byref(count))
    gpus = []
    for index in range(count.value):
        driver.cuDeviceGet(byref(device), index)
        driver.cuDeviceGetAttribute(byref(major), CAPABILITY_MAJOR, device)
        driver.cuDeviceGetAttribute(byref(minor), CAPABILITY_MINOR, device)
        gpus.append(10 * major.value + minor.value)
    print(json.dumps({"cuda": [version.value // 1000, version.value % 1000 // 10], "gpus": gpus}))


if __name__ == "__main__":
    main()
