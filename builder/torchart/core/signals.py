"""The signals that stop a command: Ctrl-C, `kill` and a closed terminal."""

import signal

STOP_SIGNALS: list[int] = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]
