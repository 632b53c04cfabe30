from chains import chat
from langchain_core.output_parsers import StrOutputParser

from cove_langchain import CoveRunnable

POLICY = "Refunds take 5 to 10 business days. Shipping is free above 50 euros."
RIGHT = "Refunds take 5 to 10 business days."


def test_call_options_reach_the_model(server):
    cove = CoveRunnable(chat(server.script(RIGHT)), output="message")
    chain = cove.bind(stop=["\nUser:"], context=POLICY) | StrOutputParser()
    assert chain.invoke("How long do refunds take?") == RIGHT
    assert server.requests[0]["stop"] == ["\nUser:"]
