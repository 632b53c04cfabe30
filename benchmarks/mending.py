"""Fields that the rules mend and spoil, live: python -m benchmarks.mending DATA_FOLDER"""

from collections import Counter

from benchmarks.compare import experiment_on, live_parser, model_for
from cove_core import Cove, Policy
from cove_core.apps.evaluation.arms import Arm
from cove_core.apps.evaluation.scoring import fields_right


def main() -> None:
    args = live_parser(__doc__).parse_args()
    receipts = experiment_on("receipts", args)
    model = model_for(Arm("cove", Policy()), receipts, args)
    changes: Counter[tuple[bool, bool]] = Counter()
    for row in receipts.scored:
        asked = row.question
        # The cache gives both runs the same first reply.
        first, final = (
            Cove(model, policy=Policy(repair=repair, semantic=False)).run(
                asked.text, schema=asked.json_schema, context=asked.context
            )
            for repair in (False, True)
        )
        before = fields_right(first.data, row.gold.fields)
        after = fields_right(final.value, row.gold.fields)
        changes.update(zip(before.values(), after.values(), strict=True))
    mended, spoilt = changes[False, True], changes[True, False]
    print(f"Of {changes.total()} fields, repair mended {mended} and spoilt {spoilt}.")
    print(f"{mended + changes[True, True]} are right in the end.")


if __name__ == "__main__":
    main()
