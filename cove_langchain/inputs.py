"""What a chain hands to COVE: a prompt, or a dict with a question and retrieved documents."""

import re
from collections.abc import Mapping
from os import PathLike
from typing import Any, cast

from langchain_core.documents import Document
from langchain_core.prompts import BasePromptTemplate, MessagesPlaceholder

from cove_core import Memory, Options, Passage, UsageError
from cove_langchain.messages import Message, from_langchain, to_langchain

MemoryLike = Memory | str | PathLike[str] | None

_FILLED_KEYS = ("prompt", "prompt_value")
_QUESTION_KEYS = ("question", "input")
_PROMPT_KEYS = (*_FILLED_KEYS, "messages", *_QUESTION_KEYS)
_NAMES_SOURCE = re.compile("doc|context|source|passage|retriev|chunk", re.IGNORECASE)
_NAMES_HISTORY = re.compile("history|messages|examples|steps|scratchpad", re.IGNORECASE)


def open_memory(memory: MemoryLike) -> Memory:
    return memory if isinstance(memory, Memory) else Memory(memory)


def known_options(options: Options) -> Options:
    """Refuse a misspelt option where it is written, not at the first call."""
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"Unexpected keyword argument {min(unknown)!r}")
    return options


def read_input(
    given: Any, options: Mapping[str, Any], template: BasePromptTemplate[Any] | None = None
) -> tuple[list[Message], Options]:
    """The prompt, and the options with the source and the question that the input holds."""
    found: dict[str, Any] = {}
    if isinstance(given, Mapping):
        messages = from_langchain(_fill(template, given) if template else _prompt_in(given))
        source = _used_by(template, given) if template else _meant_for(messages, given)
        questions = [given[key] for key in _QUESTION_KEYS if isinstance(given.get(key), str)]
        found = {"context": source, "question": next(iter(questions), None)}
    elif template:
        variables = dict.fromkeys(template.input_variables[:1], given)
        messages = from_langchain(_fill(template, variables))
    else:
        messages = from_langchain(given)
    merged = {**options, **{key: value for key, value in found.items() if value is not None}}
    if merged.get("context") is not None:
        merged["context"] = _passages(merged["context"])
    return messages, cast(Options, merged)


def has_prompt(given: Mapping[str, Any]) -> bool:
    return not given.keys().isdisjoint(_PROMPT_KEYS)


def _used_by(template: BasePromptTemplate[Any], given: Mapping[str, Any]) -> list[Any] | None:
    """The source among a template's variables. The input's other keys never reach the model."""
    used = {*template.input_variables, *template.partial_variables}
    parts = getattr(template, "messages", ())
    used -= {part.variable_name for part in parts if isinstance(part, MessagesPlaceholder)}
    return _source_under([key for key in given if key in used], given)


def _meant_for(messages: list[Message], given: Mapping[str, Any]) -> list[Any] | None:
    """With no template, `context` outranks other keys, which may hold what a filter took out."""
    source = _source_under(list(given) if given.get("context") is None else ["context"], given)
    if source and not given.keys().isdisjoint(_FILLED_KEYS):
        # A prompt that already quotes documents has made its choice among them.
        shown = "".join("".join(str(m.text) for m in to_langchain(messages)).split())
        return [item for item in source if _is_quoted(item, shown)] or source
    return source


def _source_under(keys: list[str], given: Mapping[str, Any]) -> list[Any] | None:
    sources = [given[key] for key in keys if _is_source(key, given)]
    return [item for source in sources for item in _listed(source)] if sources else None


def _is_source(key: str, given: Mapping[str, Any]) -> bool:
    value = given[key]
    if key == "context":
        return value is not None
    if isinstance(value, list | tuple) and not value:
        # A retriever found nothing, unless this is some other list.
        is_beside_question = "question" in given and not _NAMES_HISTORY.search(str(key))
        return is_beside_question or bool(_NAMES_SOURCE.search(str(key)))
    return bool(_documents(value))


def _is_quoted(item: Any, shown: str) -> bool:
    """A stock template prints a list of documents as its repr."""
    text = item.page_content if isinstance(item, Document) else str(getattr(item, "text", item))
    return any("".join(form.split()) in shown for form in (text, repr(text)[1:-1]))


def _prompt_in(given: Mapping[str, Any]) -> Any:
    for key in _PROMPT_KEYS:
        if key in given:
            return given[key]
    raise UsageError(
        f"The input has none of the keys {', '.join(_PROMPT_KEYS)}. "
        "Add one, or pass your template as prompt=."
    )


def _fill(template: BasePromptTemplate[Any], given: Mapping[str, Any]) -> Any:
    """A template would print a `Document` as its repr, with every line break escaped."""
    variables = dict(given)
    for key, value in given.items():
        if documents := _documents(value):
            variables[key] = "\n\n".join(document.page_content for document in documents)
    return template.invoke(variables)


def _documents(value: Any) -> list[Document]:
    items = _listed(value)
    return items if all(isinstance(item, Document) for item in items) else []


def _passages(context: Any) -> list[Any]:
    return [_passage(item) if isinstance(item, Document) else item for item in _listed(context)]


def _passage(document: Document) -> Passage:
    identity = {"id": document.id} if document.id else {}
    return Passage(document.page_content, {**identity, **document.metadata})


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]
