"""Whether a source is in a language that the model knows."""

import re
from collections.abc import Collection

from cove_core.text.source import Source

_SAMPLE = 2000
_LETTER = re.compile(r"[^\W\d_]")
_ALPHABETS = {
    "de": "äöüß",
    "es": "áéíñóúüªº",
    "fr": "àâçéèêëîïôœùûü",
    "it": "àèéìòù",
    "ja": "\u3005\u3040-\u30ff\u4e00-\u9fff\uff21-\uff9f",
    "ko": "\uac00-\ud7af",
    "pt": "áàâãçéêíóôõúªº",
    "zh": "\u3400-\u9fff",
}
_MOST_FOREIGN = 0.03


def is_in(languages: Collection[str], source: Source) -> bool:
    """A form or a table has too few common words to tell, and then its letters decide."""
    if source.language and source.language not in languages:
        return False
    letters = "".join(_LETTER.findall(source.text[:_SAMPLE])).lower()
    known = "".join(_ALPHABETS.get(language, "") for language in languages)
    return len(re.sub(f"[a-z{known}]", "", letters)) <= _MOST_FOREIGN * len(letters)
