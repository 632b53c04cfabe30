"""The wording of hints. Only these sentences and a schema's own field names reach a prompt."""

# Each row: the finding codes, the hint for a field, and the hint for an answer as a whole.
# With no schema a hint is shared by prompts of one kind, so it must do no harm to any of them.
_FORM = "Reply in exactly the requested format, with nothing before or after it."
_FACTS = "If a source is given, state only what it says."
_TABLE = [
    ("truncated limit_exceeded", "Keep {} short.", "Keep the reply short, and finish it."),
    ("unreadable", "Write {} as valid JSON.", _FORM),
    ("empty", "Do not leave {} empty.", "Do not leave the reply empty."),
    ("ambiguous", "Give {} once, with one plain value.", "Give one answer, not several."),
    ("missing_field", "Always include {}.", "Include every required field."),
    ("missing_value", "Fill in {} when the source gives it.", _FACTS),
    ("not_given", "Leave {} empty unless the source gives it.", _FACTS),
    ("not_null", "Give null for {} unless the source states it.", _FACTS),
    ("extra_field", "Put only the requested keys in {}.", "Use only the requested keys."),
    ("wrong_type", "Write {} as the requested type, with no extra words or symbols.", _FORM),
    ("invalid_value", "Give {} only a value that its rules allow.", _FORM),
    ("placeholder", "Give the real value of {}, not a placeholder.", "Write no placeholders."),
    ("not_in_source near_miss", "Copy {} exactly as the source writes it.", _FACTS),
    ("partial_value", "Copy all of {}, not a part of it.", "Give the whole value, not a part."),
    ("extra_text", "Give {} alone, without the words next to it.", _FORM),
    ("wrong_label", "Take {} from the line that has its own label.", _FACTS),
    ("meaning_differs judge_disagrees", "Check whose or which value {} asks for.", _FACTS),
    ("wrong_kind", "Make sure that {} is the kind of thing that its name asks for.", _FACTS),
    ("wrong_sign wrong_scale", "Keep the sign and the scale of {}, such as millions.", _FACTS),
    ("wrong_zone wrong_day", "Mind the time zone and the day of {}.", _FACTS),
    ("date_order", "Do not swap the day and the month in {}.", _FACTS),
    ("not_in_image wrong_position", "Read {} from the image.", "Say only what any image shows."),
    ("wrong_row", "Take {} from the same line as the rest of its row.", _FACTS),
    ("missing_row", "List every row of the source in {}.", "Leave out no row."),
    ("repeated_row", "List each row only once in {}.", "List each row only once."),
    ("sum_mismatch", "Check that the amounts add up for {}.", "Check that any amounts add up."),
    (
        "unsupported_claim unsupported_field field_contradicted negation_flipped wrong_hours",
        "In {}, state only what the source says.",
        _FACTS,
    ),
    (
        "unsupported_name misplaced_name",
        "In {}, use names only as the source uses them.",
        "If a source is given, use names only as it uses them.",
    ),
    (
        "unsupported_number unsupported_date misplaced_number wrong_unit",
        "In {}, copy numbers, dates and units exactly from the source.",
        "If a source is given, copy its numbers, dates and units exactly.",
    ),
    (
        "wrong_step wrong_result invalid_result miscopied_number unexplained_number",
        "Check each calculation for {}.",
        "Do any arithmetic one small step at a time, and check each step.",
    ),
    (
        "result_does_not_follow",
        "Make {} the result of your last step.",
        "Make the final answer the result of your last step.",
    ),
    (
        "no_code syntax_error placeholder_code missing_return",
        "Put complete, valid code in {}.",
        "Write complete, valid code in one code block.",
    ),
    (
        "unknown_table unknown_column ambiguous_column unknown_function",
        "In {}, use only the schema's tables and columns, and this database's functions.",
        "Use only the schema's tables and columns, and this database's functions.",
    ),
    ("wrong_line wrong_file not_in_diff", "Take {} from the diff's own headers.", _FACTS),
    (
        "wrong_aggregate",
        "Work {} out over all the rows.",
        "Work each figure out over all the rows.",
    ),
    ("action_not_done", "In {}, claim only what a tool did.", "Claim only what a tool has done."),
    ("wrong_citation", "In {}, cite the right passage.", "Cite only the passage that says it."),
    ("contradicts_request", "Take {} from the conversation.", _FACTS),
    ("not_offered", "Give {} only an offered value.", "Give only a label that is offered."),
    ("not_kept", "Leave nothing out of {}.", "Keep every sentence, number and placeholder."),
    ("wrong_language", "Write {} in the requested language.", "Use the requested language."),
    (
        "undefined_name",
        "In {}, import or define every name.",
        "Import or define every name that the code uses.",
    ),
    (
        "missing_function wrong_signature",
        "In {}, use the requested function name and parameters.",
        "Use exactly the requested function name and parameters.",
    ),
    (
        "test_failed",
        "Check {} against each example and edge case.",
        "Check the code against each example and edge case.",
    ),
]
_ADVICE = {code: (field, whole) for codes, field, whole in _TABLE for code in codes.split()}
_GENERAL = (
    "Take special care with {}: it is often wrong.",
    "Check the answer against every instruction.",
)
# A refusal is the model's to make, and the learnt structure is in the prompt already.
_NO_ADVICE = {"refusal", "structure_drift", "fingerprint_drift"}


def advice_for(code: str, field: str, confused_with: str = "") -> str:
    if field and confused_with:
        return f'Do not give the value of "{confused_with}" as "{field}".'
    if code in _NO_ADVICE:
        return ""
    for_field, for_whole = _ADVICE.get(code, _GENERAL)
    return for_field.format(f'"{field}"') if field else for_whole
