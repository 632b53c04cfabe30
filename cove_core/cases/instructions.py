"""The lines of a message that give its orders, as against a document that it holds."""

import re

_LONGEST_LINE = 400
_INTRODUCES = re.compile(r":(?:\s|$)|：")
_ENDS_IN_A_FIGURE = re.compile(r"\d[.,]\d\d\W{0,3}$")


def instructions_in(message: str) -> list[str]:
    """Orders stand first or last. What follows a colon in the first line is the document."""
    head = message[: 4 * _LONGEST_LINE].lstrip().partition("\n")[0]
    if (colon := _INTRODUCES.search(head, 0, _LONGEST_LINE)) and not head[colon.end() :].strip():
        return [head[: colon.start()]]
    first = head[: colon.start() if colon else _LONGEST_LINE]
    body, _, last = message[-4 * _LONGEST_LINE :].rstrip().rpartition("\n")
    lines = [first, last[-_LONGEST_LINE:]] if body or len(head) > _LONGEST_LINE else [first]
    return [line.strip() for line in lines if line.strip() and not _ENDS_IN_A_FIGURE.search(line)]
