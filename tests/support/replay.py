"""Replays the oracle's calls through the C interfaces, in a process with no PyTorch.

replay.py CALLS.pickle DOEYE_CAML_PREFIX TORCH_C_API_PREFIX, which prints a JSON report.
"""

import json
import pickle
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from support.client import Client, WrapperError


class TidyClient(Client):
    """Frees every tensor after each call, so that all of the samples fit in memory."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.held = set()

    def tensor(self, *arguments):
        handle = super().tensor(*arguments)
        self.held.add(handle)
        return handle

    def numpy(self, handle):
        self.held.add(handle)
        return super().numpy(handle)

    def tidy(self):
        while self.held:
            self.call("at_free", self.held.pop())


def compare(actual, expected):
    if isinstance(expected, list):
        assert len(actual) == len(expected), f"{len(actual)} results, not {len(expected)}"
        for pair in zip(actual, expected, strict=True):
            compare(*pair)
    elif isinstance(expected, np.ndarray) and expected.dtype.kind in "fc":
        # The same kernels run, but MKL's sums depend on how memory happens to be aligned.
        assert_allclose(actual, expected, rtol=1e-4, atol=1e-4, strict=True)
    else:
        assert_array_equal(actual, expected, strict=isinstance(expected, np.ndarray))


def gist(message):
    """Python respells the names of tensor types, and may add hints after the first line."""
    return re.sub(r"CPU\w+Type|torch\.\w+Tensor", "", message).strip().partition("\n")[0][:100]


def replay(client, symbol, arguments, expected, error):
    client.call("at_manual_seed", 0)
    try:
        if symbol.startswith("aten_"):
            actual = client.aten(symbol.removeprefix("aten_"), *arguments)
        else:
            actual = client.compute(symbol.removeprefix("atg_"), *arguments)
            actual = actual if isinstance(actual, list) else [actual]
    except WrapperError as failure:
        assert error is not None, f"failed: {failure}"  # noqa: PT017
        ours = str(failure).removeprefix(f"{symbol}: ")
        assert gist(ours) == gist(error), f"failed with {ours[:200]!r}, not {error[:200]!r}"
        return
    assert error is None, f"did not fail with {error[:200]!r}"
    compare(actual, expected if actual or expected != [None] else [])


def main(calls, *prefixes):
    apis = ("doeye_caml", "torch_c_api")
    clients = {
        api: TidyClient(Path(prefix), api) for api, prefix in zip(apis, prefixes, strict=True)
    }
    compared, mismatches, counts = defaultdict(set), {}, Counter()
    with Path(calls).open("rb") as stream:
        while stream.peek(1):
            own_api, symbol, arguments, expected, error = pickle.load(stream)
            for api in [own_api] if own_api else apis:
                try:
                    replay(clients[api], symbol, arguments, expected, error)
                except AssertionError as mismatch:
                    mismatches[f"{api} {symbol}"] = str(mismatch)[:400]
                clients[api].tidy()
                counts["failures" if error else "results"] += 1
                if error is None:
                    compared[f"{api} {symbol.partition('_')[0]}"].add(symbol)
    symbols = {group: len(names) for group, names in compared.items()}
    print(json.dumps({"calls": counts, "symbols": symbols, "mismatches": mismatches}))


if __name__ == "__main__":
    main(*sys.argv[1:])
