"""Which amount of a bill a label or a field's name means. The words are in `locales/languages`."""

from functools import cache, lru_cache

from cove_core.checks.fields.profiles import Field
from cove_core.locales import listed, meanings
from cove_core.text.currencies import currencies_named
from cove_core.text.folding import fold, words

# A label takes the first of these that it has a word of.
_CONCEPTS = (
    "count", "change", "subtotal", "discount", "paid", "rounding", "shipping", "tip", "fee", "tax",
    "total",
)  # fmt: skip
_QUALIFIERS = ("amount_fillers", "final_amount", "amount_including", "amount_excluding")


@cache
def amount_labels() -> dict[str, frozenset[str]]:
    """Each word as it is written, and without its accents."""
    labels = meanings("amounts").items()
    return {
        concept: frozenset(w for word, own in labels if own == concept for w in (word, fold(word)))
        for concept in _CONCEPTS
    }


@cache
def keywords() -> frozenset[str]:
    return frozenset({"pay"}).union(*amount_labels().values())


@lru_cache(maxsize=1024)
def is_plain(word: str) -> bool:
    """Whether a word of a label leaves its meaning as it is, as "amount" and "EUR" do."""
    return word in keywords() or word in _qualifiers() or bool(currencies_named(word.upper()))


@lru_cache(maxsize=4096)
def concept_of_label(label: frozenset[str]) -> str | None:
    """ "Total incl. VAT" is a total, "total VAT" is a tax, and "excl. VAT" is a subtotal."""
    concepts = [name for name, terms in amount_labels().items() if label & terms]
    if label >= {"to", "be", "paid"} or label >= {"to", "pay"}:
        return "total"
    if not concepts or concepts[0] in ("count", "change", "subtotal"):
        return concepts[0] if concepts else None
    if label & listed("amount_excluding") and concepts[-1] in ("tax", "total"):
        return "subtotal"
    is_due = concepts[0] == "rounding" or (concepts[0] == "paid" and "due" in label)
    if "total" in concepts and (is_due or label & listed("amount_including")):
        return "total"
    return concepts[0]


@lru_cache(maxsize=4096)
def concept_of(field: Field) -> str | None:
    """Only a plain name has one: `total_amount` is the total, and `total_assets` is not."""
    terms = field.words - _qualifiers()
    if field.name == "due" or not terms <= keywords() or terms & {"card", "payment", "delivery"}:
        return None
    concept = concept_of_label(field.words)
    described = frozenset(words(field.description))
    if (
        concept == "total"
        and described & listed("amount_excluding")
        and described & amount_labels()["tax"]
    ):
        return "subtotal"
    return None if concept in ("count", "fee") else concept


@cache
def _qualifiers() -> frozenset[str]:
    return frozenset().union(*map(listed, _QUALIFIERS))
