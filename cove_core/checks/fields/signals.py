"""What speaks for and against each value, once all have been looked for.

A value that stands in the source earns little for that alone. It earns more for standing beside
its own label, for being whole, and for being in line with its column.
"""

from bisect import bisect_left
from collections import defaultdict
from functools import partial

from cove_core.checks.fields.affinity import Affinity, Fit, affinity_of
from cove_core.checks.fields.document import Document
from cove_core.checks.fields.extent import WHOLE, extent_signals, is_fragment, number_extent_signals
from cove_core.checks.fields.form import Form
from cove_core.checks.fields.leaves import Leaf
from cove_core.checks.fields.nulls import null_signals
from cove_core.checks.fields.number_values import as_number, labelled_numbers
from cove_core.checks.fields.peers import weigh_columns
from cove_core.checks.fields.profiles import Field
from cove_core.text.folding import Place, fold

FOUND = "field.found"

_OWN_LABEL = "field.own_label"
_MISSHAPEN = ("field.piece", "field.runs_on", "field.fragment")
_PLACES_WEIGHED = 8
_CLEAR_GAIN = 0.25
_MOST_FIELDS = 300
_LONGEST_PHRASE = 200


def affinity_in(form: Form) -> Affinity:
    fields = tuple(dict.fromkeys(leaf.field for leaf in form.leaves))
    return affinity_of(fields[:_MOST_FIELDS])


def weigh(document: Document, form: Form) -> None:
    """Set each leaf's signals, and move its evidence to the place that fits it best."""
    affinity = affinity_in(form)
    found = [leaf for leaf in form.leaves if leaf.outcome.place]
    for leaf in found:
        leaf.places = leaf.places[:_PLACES_WEIGHED] or [leaf.outcome.place or (0, 0)]
    taken = _Taken(found)
    fits = {}
    for leaf in form.leaves:
        if leaf.outcome.place:
            fits[id(leaf)] = _weigh_found(document, leaf, affinity, taken)
        elif leaf.is_empty and (not leaf.field.marked or leaf.field.role == "quoted"):
            leaf.signals |= null_signals(document, leaf)
    _mark_crossed([leaf for leaf in found if not leaf.field.in_list], fits)
    _mark_shared(found)
    if document.is_short and len(found) > 1:
        _mark_leftovers(document, form.leaves, taken)
    for rows in form.lists:
        weigh_columns(document, rows)
    for leaf in found:
        # A piece of the right value stands beside the right label too.
        if any(name.startswith(_MISSHAPEN) for name in leaf.signals):
            leaf.signals = {n: v for n, v in leaf.signals.items() if v < 0 or n == FOUND}


class _Taken:
    """The stretches of the source that the answer's values stand in."""

    def __init__(self, leaves: list[Leaf]) -> None:
        self._places = sorted((*place, id(leaf)) for leaf in leaves for place in leaf.places)

    def by_another(self, leaf: Leaf, place: Place) -> bool:
        at = bisect_left(self._places, (place[1],))
        near = self._places[max(at - 4, 0) : at]
        return any(end > place[0] and owner != id(leaf) for _, end, owner in near)


def _weigh_found(document: Document, leaf: Leaf, affinity: Affinity, taken: _Taken) -> Fit:
    is_text = isinstance(leaf.value, str) and not as_number(leaf.value)
    options = []
    for place in leaf.places:
        fit = affinity.around(document, place)
        signals = _label_signals(leaf.field, fit)
        is_copied = not is_text or fold(document[place]) == fold(leaf.value[:_LONGEST_PHRASE])
        if leaf.outcome.status == "quoted" and is_copied and not leaf.field.asks_for_a_part:
            signals |= (
                extent_signals(document, place, partial(_is_spoken_for, document, leaf, taken))
                if is_text
                else number_extent_signals(document, place)
            )
        options.append((sum(signals.values()), signals, place, fit))
    _, signals, place, fit = max(options, key=lambda option: option[0])
    if leaf.outcome.status == "quoted" and not leaf.outcome.code and place != leaf.outcome.place:
        leaf.outcome.place = place
    if (
        _OWN_LABEL in signals
        and not is_text
        and _is_one_of_several(document, leaf, place, affinity)
    ):
        del signals[_OWN_LABEL]
    leaf.signals |= signals
    # Neither says anything of the value's role, so together they stay small.
    leaf.signals[FOUND] = 0.5 + leaf.signals.pop(WHOLE, 0.0)
    is_in_a_table = leaf.field.in_list and leaf.siblings  # whose cells may be any word, or cut
    if is_text and is_fragment(leaf.value) and not is_in_a_table:
        leaf.signals["field.fragment"] = -2.0
    return fit


def _is_spoken_for(document: Document, leaf: Leaf, taken: _Taken, place: Place) -> bool:
    return taken.by_another(leaf, place) or fold(document[place]) in leaf.field.words


def _label_signals(field: Field, fit: Fit) -> dict[str, float]:
    own = fit.get(field, 0.0)
    rival = max((score for other, score in fit.items() if other is not field), default=0.0)
    if own and own >= rival:
        return {_OWN_LABEL: 1.5 * min(own - rival / 2, 1.0)}
    return {"field.other_label": -min(rival - own, 1.0)} if rival else {}


def _is_one_of_several(document: Document, leaf: Leaf, place: Place, affinity: Affinity) -> bool:
    """Its label has other numbers too, and no column's heading picks this one."""
    if len({document[other] for other in labelled_numbers(document, leaf)}) < 2:
        return False
    cell = document.source.cell_at(place[0])
    return not (cell and affinity.within(cell.column_header).get(leaf.field))


def _mark_crossed(leaves: list[Leaf], fits: dict[int, Fit]) -> None:
    """A value beside another field's label, where that field's own value is not."""
    by_field = {leaf.field: leaf for leaf in leaves}
    for leaf in leaves:
        fit = fits[id(leaf)]
        for other in (by_field[field] for field in fit if field in by_field):
            theirs = fits[id(other)]
            gain = fit[other.field] - theirs.get(other.field, 0.0)
            gain_here = theirs.get(leaf.field, 0.0) - fit.get(leaf.field, 0.0)
            if min(gain, gain_here) > _CLEAR_GAIN and other.value != leaf.value:
                leaf.signals["field.crossed"] = -2.0
            elif gain > _CLEAR_GAIN and other.field not in theirs and leaf.field not in fit:
                leaf.signals["field.in_anothers_place"] = -1.0


def _mark_leftovers(document: Document, leaves: list[Leaf], taken: _Taken) -> None:
    """In a short source, a name or a number that no field took may be what a null should hold."""
    nulls = [leaf for leaf in leaves if leaf.is_empty]
    names = (
        (name for name in document.source.names if " " in document[name.start, name.end])
        if nulls
        else ()
    )
    for item in (*names, *document.source.numbers) if nulls else ():
        if not taken.by_another(nulls[0], (item.start, item.end)):
            for null in nulls:
                null.signals["field.null_beside_leftovers"] = -1.0
            return


def _mark_shared(leaves: list[Leaf]) -> None:
    """A value that fills more fields of a record than it has places in the source."""
    users: dict[tuple[object, ...], list[Leaf]] = defaultdict(list)
    for leaf in leaves:
        rows = leaf.path if leaf.siblings else leaf.path[:-1]
        value = fold(leaf.value) if isinstance(leaf.value, str) else leaf.value
        users[value, *(step for step in rows if isinstance(step, int))].append(leaf)
    for own in users.values():
        # A start may be the end too, and a price the amount.
        kinds = {leaf.field.kind for leaf in own}
        are_alike = len(kinds) == 1 and kinds != {"other"} and len({x.field.name for x in own}) > 1
        for leaf in own if len(own) > 1 and not are_alike else ():
            if len(leaf.places) < min(len(own), _PLACES_WEIGHED):
                leaf.signals["field.shared"] = -1.0
