"""Models and listeners for the tests of the LangChain adapter."""

import json

import openai
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.prompts import ChatPromptTemplate
from langchain_openai import ChatOpenAI
from wire import Raw, Says

TEMPLATE = ChatPromptTemplate([("human", "Extract the invoice.\n\n{text}")])
# Shared, since each new client loads the system's certificates.
CLIENTS = {
    "http_client": openai.DefaultHttpxClient(),
    "http_async_client": openai.DefaultAsyncHttpxClient(),
}


def chat(server, **settings):
    defaults = {"model": "wire", "base_url": server.url, "api_key": "none", "max_retries": 0}
    return ChatOpenAI(**defaults | CLIENTS | settings)


def calls(*named_arguments):
    """A completion that calls tools. Arguments that are text go out as they are."""
    tool_calls = [
        {
            "id": f"{name}-{index}",
            "index": index,
            "type": "function",
            "function": {"name": name, "arguments": a if isinstance(a, str) else json.dumps(a)},
        }
        for index, (name, a) in enumerate(named_arguments)
    ]
    return Says(None, "tool_calls", {"tool_calls": tool_calls})


def rejects(argument):
    return Raw({"error": {"message": f"Unsupported parameter: '{argument}'"}}, 400)


class Replays(BaseChatModel):
    """Gives its messages in order, and keeps the prompts as LangChain handed them over."""

    replies: list
    prompts: list = []  # noqa: RUF012

    @property
    def _llm_type(self):
        return "replays"

    def _generate(self, messages, stop=None, run_manager=None, **kwargs):
        self.prompts.append(messages)
        reply = self.replies.pop(0)
        if not isinstance(reply, AIMessage):
            reply = AIMessage(reply if isinstance(reply, str) else json.dumps(reply))
        return ChatResult(generations=[ChatGeneration(message=reply)])

    def bind_tools(self, tools, **kwargs):
        return self


class Runs(BaseCallbackHandler):
    """Notes each run's name, parent, tags and metadata."""

    def __init__(self):
        self.names, self.models = {}, []

    def on_chain_start(self, serialized, inputs, *, run_id, name=None, **kwargs):
        self.names[run_id] = name

    def on_chat_model_start(self, serialized, messages, **kwargs):
        self.models.append(kwargs)
