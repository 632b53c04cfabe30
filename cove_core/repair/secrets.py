"""What the model masked stays masked: no repair shows it the clear value, or takes one from it."""

import re

from cove_core.report import Report
from cove_core.schemas.paths import leaves
from cove_core.text.masks import find_masks
from cove_core.text.names import find_names

_VALUE = re.compile(
    r"[\w.+-]{1,64}@[\w.-]{0,250}\w"
    r"|[A-Z]{0,2}\d[\dA-Z]{0,30}(?:(?:[ -]|\) )[\dA-Z]{2,8}(?![.,]?\d)){1,8}"
    r"|[A-Za-z\d_]+"
)
_FEWEST_DIGITS = 9  # a date has eight
_SHORTEST_KEY = 16
_ALL_HIDDEN = "[REDACTED]"


class Secrets:
    """The masks in an answer, and the values that they may stand for."""

    def __init__(self, report: Report) -> None:
        self._text = _text_of(report)
        self._was_read = report.data is not None
        masks = list(find_masks(self._text))
        self._count = len(masks)
        self._hides_a_whole_value = any(not mask.shown for mask in masks)
        partial = {_pattern(m.shown): self._text[m.start : m.end] for m in masks if m.shown}
        # A space may have joined the next number to a value, so digits may follow its last piece.
        partial |= {rf"{pattern}\d+": mask for pattern, mask in partial.items()}
        self._partial_masks = list(partial.values())
        self._clear_forms = re.compile("|".join(f"({pattern})" for pattern in partial))

    def __bool__(self) -> bool:
        return self._count > 0

    def concealed(self, text: str) -> str:
        """A request's text, with the mask in the place of each value that one may stand for."""
        return _VALUE.sub(lambda value: self._mask_of(value[0]) or value[0], text) if self else text

    def are_kept_by(self, new: Report) -> bool:
        if not self:
            return True
        text = _text_of(new)
        # A reply that could not be read may have said things twice, so its masks are not counted.
        needed = self._count if self._was_read else 1
        if len(list(find_masks(text))) < needed or self.concealed(text) != text:
            return False
        is_new = (name not in self._text for name in _personal_names(text))
        return not (self._hides_a_whole_value and self._was_read and any(is_new))

    def _mask_of(self, value: str) -> str | None:
        mask = None
        if (match := self._clear_forms.fullmatch(_bare(value))) and match.lastindex:
            mask = self._partial_masks[match.lastindex - 1]
        elif self._hides_a_whole_value and may_be_personal(value):
            mask = _ALL_HIDDEN
        return None if mask and value in self._text else mask


def _pattern(shown: tuple[str, ...]) -> str:
    first, *middle, last = (re.escape(_bare(piece)) for piece in shown)
    return ".{2,}".join([first, *middle[:1], last])


def _bare(value: str) -> str:
    return re.sub(r"[^\w@]", "", value)


def may_be_personal(text: str) -> bool:
    """Whether a text holds an e-mail address, a long number or a key."""
    for value in _VALUE.findall(text):
        digits = sum(map(str.isdigit, value))
        if "@" in value or digits >= _FEWEST_DIGITS or (digits and len(value) >= _SHORTEST_KEY):
            return True
    return False


def _personal_names(text: str) -> list[str]:
    names = (text[name.start : name.end] for name in find_names(text) if not name.legal_form)
    return [name for name in names if " " in name]


def _text_of(report: Report) -> str:
    if report.data is None:
        return report.raw
    return "\n".join(str(value) for _, value in leaves(report.data))
