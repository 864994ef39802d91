"""The one policy for trying a request again."""

import time
from collections.abc import Callable
from typing import TypeVar

from urllib3 import Retry
from urllib3.exceptions import InvalidHeader, MaxRetryError

ATTEMPTS = 5
FIRST_PAUSE = 0.5

Result = TypeVar("Result")


class TransientError(Exception):
    """A failure that may pass. One that `got_further` than any before starts the count anew."""

    def __init__(self, reason: str, wait: float = 0.0, got_further: bool = False) -> None:
        super().__init__(reason)
        self.wait, self.got_further = wait, got_further


def retry(attempt: Callable[[], Result], tell: Callable[[str], None] = lambda text: None) -> Result:
    """Call `attempt` until it succeeds, with pauses that double. Raises its last TransientError."""
    # urllib3 makes no pause after the first failure, so one is counted before any has happened.
    fresh = policy = Retry(total=ATTEMPTS, backoff_factor=FIRST_PAUSE / 2).increment()
    while True:
        try:
            return attempt()
        except TransientError as error:
            try:
                policy = (fresh if error.got_further else policy).increment()
            except MaxRetryError:
                raise error from error.__cause__
            pause = max(policy.get_backoff_time(), error.wait)
            tell(f"{error}; trying again in {pause:g} s.")
            time.sleep(pause)


def retry_after(header: str | None) -> float | None:
    """Return the seconds that a Retry-After header asks for, given as a number or as a date."""
    try:
        return Retry().parse_retry_after(header) if header else None
    except InvalidHeader:
        return None
