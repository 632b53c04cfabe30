"""Run COVE against a live OpenAI-compatible server: by itself, in LangChain and in LlamaIndex.

    python scripts/try_server.py http://127.0.0.1:8080/v1 MODEL [WAY ...]

Each way gets one plain question, and one streamed question with a rule that forces a repair.
"""

import sys

from langchain_openai import ChatOpenAI
from llama_index.core import SummaryIndex
from llama_index.core.schema import TextNode
from llama_index.llms.openai_like import OpenAILike

from cove_core import Cove, OpenAIModel, Policy
from cove_langchain import CoveRunnable
from cove_llamaindex import CoveQueryEngine

SOURCE = "The Tarn Bridge opened in 1932. Edith Marlowe designed it."
QUESTION = "When did the Tarn Bridge open? Answer in one short sentence."
POLICY = Policy(max_calls=2, reply_tokens=48)
TIMEOUT = 300


def names_the_designer(answer):
    return "Marlowe" in answer or "Also say who designed the bridge."


def by_itself(url, name, stream, **options):
    cove = Cove(OpenAIModel(name, base_url=url, timeout=TIMEOUT, temperature=0), policy=POLICY)
    if stream:
        return list(cove.stream(QUESTION, context=SOURCE, **options))[-1].report
    return cove.run(QUESTION, context=SOURCE, **options)


def in_langchain(url, name, stream, **options):
    llm = ChatOpenAI(model=name, base_url=url, api_key="none", temperature=0, stream_usage=True)
    runnable = CoveRunnable(llm, policy=POLICY, partials=stream, context=SOURCE, **options)
    return list(runnable.stream(QUESTION))[-1]


def in_llamaindex(url, name, stream, **options):
    settings = {"is_chat_model": True, "context_window": 8192, "temperature": 0, "timeout": TIMEOUT}
    settings["additional_kwargs"] = {"stop": ["\n"]}  # A small model goes on with the template.
    llm, reports = OpenAILike(model=name, api_base=url, api_key="none", **settings), []
    engine = SummaryIndex([TextNode(text=SOURCE)]).as_query_engine(llm=llm, streaming=stream)
    CoveQueryEngine(engine, policy=POLICY, on_report=reports.append, **options).query(QUESTION)
    return reports[0]


def main(url, name, *ways):
    """The exit status is 0 if each run ended with a right answer, in the expected calls."""
    failures = 0
    for way in (by_itself, in_langchain, in_llamaindex):
        if ways and way.__name__ not in ways:
            continue
        for stream, rules in ((False, []), (True, [names_the_designer])):
            report = way(url, name, stream, rules=rules)
            print(f"{way.__name__}, {'streamed' if stream else 'plain'}: {report}", flush=True)
            for call in report.calls:
                tokens = f"{call.input_tokens} in, {call.output_tokens} out"
                print(f"  {call.purpose} ({call.finish_reason}, {tokens}): {call.reply!r}")
            is_right = report.ok and "1932" in report.value
            failures += not (is_right and len(report.calls) == 1 + len(rules))
    return failures


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
