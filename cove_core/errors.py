"""What COVE raises for misuse or a broken provider response. A bad answer gives a report."""

from collections.abc import Iterator
from contextlib import contextmanager


class CoveError(Exception):
    """The base of COVE's own errors."""


class UsageError(CoveError, ValueError):
    """The caller passed something that COVE cannot use, such as a broken schema."""


class ProviderError(CoveError):
    """The provider answered, but not with a chat completion."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap the import of an optional dependency, so that its absence names the remedy."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{error.name} is not installed. Run: pip install 'cove-verify[{extra}]'",
            name=error.name,
        ) from error
