"""A small index, and real LlamaIndex engines over it that talk to the loopback server."""

import asyncio

import openai
from llama_index.core import VectorStoreIndex
from llama_index.core.embeddings import BaseEmbedding
from llama_index.core.schema import TextNode
from llama_index.llms.openai_like import OpenAILike
from pydantic import BaseModel, Field

BRIDGE = "The Tarn Bridge opened in 1932. It is 410 metres long. Edith Marlowe designed it."
FERRY = "The harbour ferry carries 240 passengers. A crossing takes 12 minutes."
QUESTION = "When did the Tarn Bridge open?"
RIGHT = "The Tarn Bridge opened in 1932."
WRONG = "The Tarn Bridge opened in 1957."


class Bridge(BaseModel):
    designer: str
    length_metres: int


FACTS = {"designer": "Edith Marlowe", "length_metres": 410}


class Keywords(BaseEmbedding):
    """Embeds a text by two words, and keeps the queries that it was given."""

    queries: list[str] = Field(default_factory=list)

    def _get_text_embedding(self, text):
        return [float("bridge" in text.lower()), float("ferry" in text.lower()), 0.1]

    def _get_query_embedding(self, query):
        self.queries.append(query)
        return self._get_text_embedding(query)

    async def _aget_query_embedding(self, query):
        return self._get_query_embedding(query)


def llm_on(server, **settings):
    defaults = {"model": "wire", "is_chat_model": True, "context_window": 8000, "max_retries": 0}
    # The server has no TLS, and loading the certificates would take most of each test's time.
    return OpenAILike(
        api_base=server.url,
        api_key="none",
        http_client=openai.DefaultHttpxClient(verify=False),
        async_http_client=openai.DefaultAsyncHttpxClient(verify=False),
        **defaults | settings,
    )


def index_of(*nodes):
    nodes = nodes or (
        TextNode(id_="bridge", text=BRIDGE, metadata={"file": "bridges.txt"}),
        TextNode(id_="ferry", text=FERRY, metadata={"file": "ferries.txt"}),
    )
    return VectorStoreIndex(list(nodes), embed_model=Keywords())


def engine_on(server, **settings):
    return index_of().as_query_engine(llm=llm_on(server), **settings)


def tool_call(arguments):
    function = {"name": "Bridge", "arguments": arguments}
    return {"tool_calls": [{"index": 0, "id": "t1", "type": "function", "function": function}]}


def codes(report):
    return [finding["code"] for finding in report["findings"]]


def purposes(report):
    return [call["purpose"] for call in report["calls"]]


async def ask_sync(engine, question=QUESTION):
    return await asyncio.to_thread(engine.query, question)


async def ask_async(engine, question=QUESTION):
    return await engine.aquery(question)
