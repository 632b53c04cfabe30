"""What COVE raises for misuse or a broken provider response. A bad answer gives a report."""

from collections.abc import Iterator
from contextlib import contextmanager


class CoveError(Exception):
    """The base of COVE's own errors."""


class UsageError(CoveError, ValueError):
    """The caller passed something that COVE cannot use, such as a broken schema."""


class ProviderError(CoveError):
    """The provider answered, but not with a chat completion."""


class MissingExtra(ModuleNotFoundError):
    """Its message says what to install."""


def status_of(error: BaseException | None) -> int | None:
    """The HTTP status behind an error. Each client has its own place for it."""
    if error is None:
        return None
    response = getattr(error, "response", None)
    places = (
        getattr(error, "status_code", None),
        getattr(error, "code", None),
        getattr(response, "status_code", None),
        isinstance(response, dict) and response.get("ResponseMetadata", {}).get("HTTPStatusCode"),
    )
    return next((it for it in places if type(it) is int), None) or status_of(error.__cause__)


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap the import of an optional dependency, so that its absence names the remedy."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtra(
            f"{error.name} is not installed. Run: pip install 'cove-verify[{extra}]'",
            name=error.name,
        ) from error
