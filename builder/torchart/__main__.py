"""Starting the command. It imports almost nothing until an interrupt can be handled."""

import atexit
import gc
import signal
import sys
from types import FrameType

from torchart.core.signals import STOP_SIGNALS

_INTERRUPTED = 130
_SECONDS_TO_RETRY = 0.001


def _is_importing(frame: FrameType | None) -> bool:
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib."):
        frame = frame.f_back
    return frame is not None


def _interrupt(number: int, frame: FrameType | None) -> None:
    """Raise KeyboardInterrupt, but not within an import, where Python may wrap it or drop it."""
    if sys.platform == "win32" or not _is_importing(frame):
        raise KeyboardInterrupt
    signal.signal(signal.SIGALRM, lambda *_: signal.raise_signal(number))
    signal.setitimer(signal.ITIMER_REAL, _SECONDS_TO_RETRY)


def main() -> None:
    try:
        for number in STOP_SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, _interrupt)
        # A run is short and makes few cycles, so looking for them often, or at exit, is wasted.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
        from torchart.cli import app

        app.main()
    except (KeyboardInterrupt, RuntimeError) as error:
        # Until Python 3.12, an interrupt while a class is being made arrives as a RuntimeError.
        if not isinstance(error.__cause__ or error, KeyboardInterrupt):
            raise
        sys.exit(_INTERRUPTED)


if __name__ == "__main__":
    main()
