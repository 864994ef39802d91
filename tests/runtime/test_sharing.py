"""DLPack against NumPy, and files that are saved over others."""

import ctypes
import resource
import signal
import sys
from pathlib import Path

import numpy as np
import pytest

from support.client import WrapperError, array, handles


def capsule_function(name, result, *parameters):
    return ctypes.PYFUNCTYPE(result, *parameters)((f"PyCapsule_{name}", ctypes.pythonapi))


def test_numpy_takes_a_tensor_by_dlpack(client):
    tensor = client.op("t", client.tensor([[1.0, 2, 3], [4, 5, 6]]))
    new = capsule_function("New", ctypes.py_object, ctypes.c_void_p, *[ctypes.c_char_p] * 2)

    class Producer:
        def __dlpack__(self, stream=None):
            return new(client.get("torchart_to_dlpack", tensor), b"dltensor", None)

    shared = np.from_dlpack(Producer())
    client.op("neg_", tensor)
    client.call("at_free", tensor)
    assert shared.tolist() == [[-1, -4], [-2, -5], [-3, -6]]


def test_a_tensor_takes_numpys_memory_by_dlpack_and_gives_it_back(client):
    values = np.arange(6, dtype="int32").reshape(2, 3)[:, ::2]
    owners, capsule = sys.getrefcount(values), values.__dlpack__()
    parameters = (ctypes.py_object, ctypes.c_char_p)
    managed = capsule_function("GetPointer", ctypes.c_void_p, *parameters)(capsule, b"dltensor")
    tensor = client.get("torchart_from_dlpack", managed)
    capsule_function("SetName", ctypes.c_int, *parameters)(capsule, b"used_dltensor")
    values[1, 1] = 50
    assert client.numpy(tensor).tolist() == [[0, 2], [3, 50]]
    assert sys.getrefcount(values) == owners + 1
    client.call("at_free", tensor)
    assert sys.getrefcount(values) == owners


@pytest.mark.parametrize("symbol", ["at_save", "at_save_multi", "torchart_module_save"])
def test_a_save_that_fails_leaves_the_earlier_file(client, modules, symbol):
    tensor = client.tensor(np.ones(1000))
    arguments = {
        "at_save": [tensor],
        "at_save_multi": [handles([tensor]), array(ctypes.c_char_p, [b"ones"]), 1],
        "torchart_module_save": [
            client.get("torchart_module_load", bytes(modules / "affine.pt"), None)
        ],
    }[symbol]
    folder = Path("saved")
    folder.mkdir()
    (folder / "earlier.pt").write_text("earlier")
    (folder / "earlier.pt").chmod(0o640)
    Path("link.pt").symlink_to(folder / "earlier.pt")

    # Writing then fails part of the way, as on a full disk.
    assert signal.getsignal(signal.SIGXFSZ) == signal.SIG_IGN
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, limits[1]))
    try:
        with pytest.raises(WrapperError, match=r"cannot write link\.pt: File too large"):
            client.call(symbol, *arguments, b"link.pt")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [path.read_text() for path in folder.iterdir()] == ["earlier"]

    client.call(symbol, *arguments, b"link.pt")
    (saved,) = folder.iterdir()
    assert (saved.read_bytes()[:2], saved.stat().st_mode & 0o777) == (b"PK", 0o640)
