"""Ending a tool when torchart is killed in a way that lets it clean up nothing."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    _EXTENDED_LIMITS, _KILL_ON_JOB_CLOSE = 9, 0x2000
    # JOBOBJECT_EXTENDED_LIMIT_INFORMATION as 32-bit words, of which the fifth has the flags.
    _Limits = wintypes.DWORD * 36

    @contextmanager
    def watched(process: subprocess.Popen[str]) -> Iterator[None]:
        """Put the process into a job, which Windows ends when its last handle is closed."""
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = wintypes.HANDLE
        job = wintypes.HANDLE(kernel.CreateJobObjectW(None, None))

        def set_flags(flags: int) -> None:
            limits = _Limits(0, 0, 0, 0, flags)
            kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, limits, ctypes.sizeof(limits))

        set_flags(_KILL_ON_JOB_CLOSE)
        kernel.AssignProcessToJobObject(job, wintypes.HANDLE(process._handle))  # type: ignore[attr-defined]
        try:
            yield
            # MSVC leaves a server running, which other builds share.
            set_flags(0)
        finally:
            kernel.CloseHandle(job)

else:

    @contextmanager
    def watched(process: subprocess.Popen[str]) -> Iterator[None]:
        """Have a shell wait on a pipe that only torchart holds, and then end the process group."""
        script = f"read -r _; kill -s TERM -- -{process.pid}"
        with subprocess.Popen(
            ["/bin/sh", "-c", script],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as watchdog:
            try:
                yield
            finally:
                watchdog.kill()
