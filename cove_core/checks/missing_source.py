"""A source that was given, but is empty or unread, supports nothing."""

from collections.abc import Iterator

from cove_core.checks.protocol import Answer
from cove_core.records import Finding
from cove_core.schemas.paths import leaves


def check_source_is_there(answer: Answer) -> Iterator[Finding]:
    if unread := answer.case.unread:
        more = f", and {len(unread) - 5:,} more" if len(unread) > 5 else ""
        yield Finding("unread_source", "", f"This was not read: {'; '.join(unread[:5])}{more}.")
    if answer.case.source_is_missing and _asserts_something(answer.data):
        yield Finding("no_source", "", "The source is empty, so nothing supports the answer.")


def _asserts_something(data: object) -> bool:
    """Nulls do not, nor does "I don't know"."""
    from cove_core.checks.claims.splitting import split_claims  # see `running._for_prose`

    for _, value in leaves(data):
        if isinstance(value, str):
            claims = split_claims(value)
            if any(any(map(str.isalnum, claim.asserted)) for claim in claims) or "```" in value:
                return True
        elif value not in (None, [], {}):
            return True
    return False
