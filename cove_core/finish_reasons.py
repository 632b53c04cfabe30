"""What each provider's word for the end of a reply means."""

from typing import Literal

Ending = Literal["whole", "limit", "broken", "refused", "unknown"]
"""At a `limit`, data that closes itself may still be whole. A `broken` reply never is."""

DROPPED = "dropped"
"""COVE's own word for a stream that ended without its closing event."""

_WORDS: dict[Ending, str] = {
    "whole": """
        stop stop_sequence stop_token end end_turn end_of_turn endoftext eos eos_token complete
        completed finish finished normal success tool_call tool_calls tool_use function_call
    """,
    "limit": """
        length max_length max_tokens max_output_tokens token_limit model_length incomplete
        model_context_window_exceeded context_exceeded
    """,
    "broken": f"""
        {DROPPED} error network_error failed abort aborted cancelled canceled timeout time_limit
        insufficient_system_resource pause_turn compaction continuation in_progress queued
        malformed_function_call malformed_tool_use malformed_model_output malformed_response
        unexpected_tool_call too_many_tool_calls missing_thought_signature
    """,
    "refused": """
        refusal content_filter content_filtered guardrail_intervened safety recitation language
        prohibited_content spii blocklist model_armor image_safety image_prohibited_content
        image_recitation error_toxic sensitive
    """,
}
_ENDINGS = {word: ending for ending, words in _WORDS.items() for word in words.split()}


def word_of(finish_reason: object) -> str | None:
    """A finish reason in lower case, be it text, an enum, or an enum written out."""
    word = str(getattr(finish_reason, "name", finish_reason) or "").rpartition(".")[2]
    return word.strip().lower() or None


def ending_of(finish_reason: object) -> Ending:
    word = word_of(finish_reason)
    return "whole" if word is None else _ENDINGS.get(word, "unknown")
