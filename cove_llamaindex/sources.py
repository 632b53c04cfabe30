"""Nodes as COVE's passages. Some nodes hold a model's earlier answer, which is no evidence."""

from collections.abc import Sequence

from llama_index.core.schema import MetadataMode, NodeWithScore

from cove_core import Passage
from cove_llamaindex.recording import Synthesis

# How sub-question engines, multi-step engines and recursive retrievers write out an answer.
_LABELS = {
    "Sub question: ": "\nResponse: ",
    "\nQuestion: ": "\nAnswer: ",
    "Query: ": "\nResponse: ",
}


def passages_of(nodes: Sequence[NodeWithScore], earlier: Sequence[Synthesis] = ()) -> list[Passage]:
    """One passage for each node: its text, with the metadata that the LLM is shown.

    A node that holds the answer of an `earlier` synthesis is left blank, and that one's own
    nodes are added at the end.
    """
    listed, passages = list(nodes), []
    known = {node.node_id for node in nodes}
    for node in listed:
        behind = [n for s in _authors_of(node, earlier) for n in s.source_nodes]
        listed += [n for n in behind if n.node_id not in known]
        known |= {n.node_id for n in behind}
        text = "" if is_own_words(node, earlier) else node.get_content(MetadataMode.LLM)
        passages.append(Passage(text, {**node.metadata, "node_id": node.node_id}))
    return passages


def is_own_words(node: NodeWithScore, earlier: Sequence[Synthesis]) -> bool:
    return _is_labelled(node) or bool(_authors_of(node, earlier))


def _is_labelled(node: NodeWithScore) -> bool:
    text = node.get_content()
    fits = (text.startswith(first) and second in text for first, second in _LABELS.items())
    return not node.node.relationships and any(fits)


def _authors_of(node: NodeWithScore, earlier: Sequence[Synthesis]) -> list[Synthesis]:
    if node.node.relationships:
        return []
    text, matches = node.get_content(), str.endswith if _is_labelled(node) else str.__eq__
    authors = []
    for synthesis in earlier:
        # A node that was there before an answer is not made of it, though the answer may copy it.
        if any(node.node_id == other.node_id for other in synthesis.source_nodes):
            break
        if (answer := _answer_of(synthesis)) and matches(text, answer):
            authors.append(synthesis)
    return authors


def _answer_of(synthesis: Synthesis) -> str | None:
    """As an engine prints it. A stream that nobody has read is left alone."""
    if synthesis.answer is None:
        return getattr(synthesis.response, "response_txt", None)
    return str(synthesis.response)
