"""saboteur.py FAULT N ARGUMENT...: runs torchart, and fails its Nth change of a file.

FAULT is `kill` or `full`. It exits with 99 if there were fewer changes than that.
"""

import errno
import os
import signal
import sys

from torchart.cli.app import main

fault, left = sys.argv.pop(1), int(sys.argv.pop(1))
watched = os.environ["WATCHED"]


def interfere(event, arguments):
    global left
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    takes_space = writes or event in ("os.link", "os.rename", "os.mkdir")
    is_change = takes_space or (event == "os.remove" and fault == "kill")
    path = str(arguments[0]) if is_change else ""
    if not path or not os.path.realpath(path).startswith(watched) or path.endswith("lock"):
        return
    if event == "os.remove" and not os.path.lexists(path):
        return
    if event == "os.mkdir" and os.path.lexists(path):
        return
    left -= 1
    if left == 0 and fault == "kill":
        os.kill(os.getpid(), signal.SIGKILL)
    if left == 0:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), path)


sys.addaudithook(interfere)
try:
    main()
finally:
    if left > 0:
        os._exit(99)
