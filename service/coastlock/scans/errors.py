"""Why the queue turned a request down."""

from coastlock.errors import CoastlockError


class QueueUnavailableError(CoastlockError):
    """Redis is missing, down or cannot write. Asking again later may work."""


class UnfitRedisError(QueueUnavailableError):
    """Redis answers, but is not one that scans can be trusted to."""


class QueueFullError(CoastlockError):
    def __init__(self, message: str, retry_after_s: int) -> None:
        super().__init__(message)
        self.retry_after_s = retry_after_s


class KeyReusedError(CoastlockError):
    """An idempotency key came again with other files."""


class NoSuchScanError(CoastlockError):
    """The scan never existed, or has expired."""
