"""Which keys of an answer the memory may keep and use.

A key is reply text and may be data, as in {"Ann Lee": 3}, however many answers have it. So it
counts only if it stands in the instruction, or if a person confirmed it.
"""

import re
from collections import Counter
from collections.abc import Callable

from cove_core.memory.counts import VOUCHED, Key, Page
from cove_core.memory.shapes import Shape

CONFIRMED = ("confirmed",)

InInstruction = Callable[[str], bool]

_ANSWERS_TO_NAME = 3
_KEY_NAME = re.compile(r"[^\W\d]{1,40}(?:[ -][^\W\d]{1,20}){0,3}\d{0,2}")
_BETWEEN_WORDS = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")


def stands_in(instruction: str) -> InInstruction:
    """`due_date` and `dueDate` both stand in "Give the due date."."""
    words = _words(instruction)
    # Scripts without spaces have no word boundary to look for.
    return lambda name: _words(name) in words or (min(name) >= "\u0e00" and name in words)


def learn_names(
    shape: Shape, page: Page, is_asked: InInstruction, answer: str | None
) -> Counter[Key]:
    """`answer` is a digest of the answer, if a person has confirmed it."""
    counts: Counter[Key] = Counter()
    for place, name in shape.names.items():
        if not _is_key_name(name) or ("vouched_name", place, name) in page:
            continue
        if answer:
            # One answer may be right and still have data for a key, so plain words need several.
            earlier = {entry[2] for entry in page if entry[:2] == ("vouched_key", place)}
            if _looks_like_code(name) or len(earlier | {answer}) >= _ANSWERS_TO_NAME:
                counts["vouched_name", place, name] = 1
                continue
            counts["vouched_key", place, answer] = 1
        if ("name", place, name) not in page and is_asked(name):
            counts["name", place, name] = 1
    return counts


def usable_names(page: Page, is_asked: InInstruction) -> dict[str, str]:
    """By place. A store of an older release also has names that only documents gave it."""
    unvouched = page.get(CONFIRMED, 0) - page.get(VOUCHED, 0)

    def was_vouched(place: str, name: str) -> bool:
        # More answers had this key than were confirmed without a person.
        return (
            VOUCHED in page and _looks_like_code(name) and page.get(("place", place), 0) > unvouched
        )

    names = {}
    for entry in page:
        match entry:
            case ("vouched_name", place, name) if _is_key_name(name):
                names[place] = name
            case ("name", place, name) if _is_key_name(name):
                if is_asked(name) or was_vouched(place, name):
                    names[place] = name
    return names


def _words(text: str) -> str:
    return f" {_BETWEEN_WORDS.sub(' ', text).casefold().strip()} "


def _is_key_name(name: str) -> bool:
    return len(name) <= 40 and bool(_KEY_NAME.fullmatch(name))


def _looks_like_code(name: str) -> bool:
    return name.isidentifier() and not name[0].isupper()
