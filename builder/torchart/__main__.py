"""Starting the command. It imports almost nothing until an interrupt can be handled."""

import atexit
import gc
import signal
import sys

_INTERRUPTED = 130


def main() -> None:
    try:
        # So that `kill` and a closed terminal clean up as Ctrl-C does.
        for name in ("SIGTERM", "SIGHUP"):
            if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
                signal.signal(getattr(signal, name), signal.default_int_handler)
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
