"""One loopback server for every provider's protocol. Its payloads follow each SDK's own types."""

import json
import re
import struct
import zlib
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from uuid import uuid4

import wire

# Every reply has these counts, each provider's way. The cached and the reasoning are among them.
INPUT, CACHED, OUTPUT, REASONING = 1000, 400, 50, 20


@dataclass
class Says:
    text: str = ""
    ending: str = "whole"
    """ "whole", "cut", "refused", "dropped", or a provider's own word."""
    tool: str | None = None
    """The name of a tool to call, with `text` as its arguments."""
    commentary: str = ""

    @property
    def pieces(self):
        return re.findall(r"\S+\s*", self.text)

    def reason(self, whole, cut, refused, tool=None):
        words = {"whole": tool if self.tool and tool else whole, "cut": cut, "refused": refused}
        return words.get(self.ending, self.ending)


@dataclass
class Fails:
    status: int
    message: str


class Server(wire.Server):
    def __init__(self):
        super().__init__()
        self.RequestHandlerClass = _Handler

    def script(self, *replies):
        """Each is a text, a `Says`, a `Fails`, or a function of the request that gives one."""
        self.requests.clear()
        return super().script(*replies)

    def reply_to(self, request):
        reply = self._replies.popleft() if len(self._replies) > 1 else self._replies[0]
        reply = reply(request) if callable(reply) else reply
        return Says(reply) if isinstance(reply, str) else reply


def roles_of(request):
    turns = request.get("messages") or request.get("contents") or request["input"]
    turns = [{"role": "user"}] if isinstance(turns, str) else turns
    roles = [turn["role"].replace("model", "assistant") for turn in turns if "role" in turn]
    return [role for role in roles if role not in ("system", "developer")]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        reply = self.server.reply_to(request)
        protocol = next(it for part, it in _PROTOCOLS.items() if part in self.path)
        if isinstance(reply, Fails):
            self._send(reply.status, "application/json", json.dumps(protocol.error(reply)).encode())
            return
        model = request.get("model") or re.search(r"/models?/([^/:]+)", self.path)[1]
        if request.get("stream") or "stream" in self.path:
            events, closing = protocol.stream(reply, model)
            events += [] if reply.ending == "dropped" else closing
            self._send(200, protocol.stream_type, b"".join(map(protocol.frame, events)))
        elif reply.ending == "dropped":
            self.close_connection = True
        else:
            self._send(200, "application/json", json.dumps(protocol.whole(reply, model)).encode())

    def _send(self, status, content_type, body):
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body)))
            if status >= 400:
                kind = "Throttling" if status == 429 else "Validation"
                self.send_header("X-Amzn-ErrorType", f"{kind}Exception")
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


class _Protocol:
    stream_type = "text/event-stream"

    def frame(self, event):
        name = f"event: {event['type']}\n" if "type" in event else ""
        return f"{name}data: {json.dumps(event)}\n\n".encode()

    def error(self, fails):
        return {"error": {"message": fails.message, "code": fails.status}}


class _Chat(_Protocol):
    """OpenAI's chat completions, which Azure and Mistral share."""

    def whole(self, says, model):
        choice = {"index": 0, "message": self._message(says), "finish_reason": self._reason(says)}
        return self._head(model, "chat.completion") | {"choices": [choice], "usage": self._usage()}

    def stream(self, says, model):
        def chunk(delta, reason=None):
            choice = {"index": 0, "delta": delta, "finish_reason": reason}
            return self._head(model, "chat.completion.chunk") | {"choices": [choice]}

        deltas = [{"role": "assistant", "content": piece} for piece in says.pieces]
        deltas = [self._message(says)] if says.tool else deltas
        last = chunk({"content": ""}, self._reason(says)) | {"usage": self._usage()}
        return list(map(chunk, deltas)), [last]

    def _head(self, model, kind):
        return {"id": "c1", "object": kind, "created": 1, "model": model}

    def _message(self, says):
        if not says.tool:
            return {"role": "assistant", "content": says.text}
        function = {"name": says.tool, "arguments": says.text}
        call = {"index": 0, "id": "call00001", "type": "function", "function": function}
        return {"role": "assistant", "content": "", "tool_calls": [call]}

    def _reason(self, says):
        return says.reason("stop", "length", "content_filter", "tool_calls")

    def _usage(self):
        return {
            "prompt_tokens": INPUT,
            "completion_tokens": OUTPUT,
            "total_tokens": INPUT + OUTPUT,
            "prompt_tokens_details": {"cached_tokens": CACHED},
            "completion_tokens_details": {"reasoning_tokens": REASONING},
        }


class _Responses(_Protocol):
    def whole(self, says, model):
        reason = says.reason(None, "max_output_tokens", "content_filter")
        usage = {
            "input_tokens": INPUT,
            "input_tokens_details": {"cached_tokens": CACHED},
            "output_tokens": OUTPUT,
            "output_tokens_details": {"reasoning_tokens": REASONING},
            "total_tokens": INPUT + OUTPUT,
        }
        return {
            **{"id": f"resp_{uuid4().hex}", "object": "response", "created_at": 1, "model": model},
            **{"parallel_tool_calls": True, "tool_choice": "auto", "tools": [], "usage": usage},
            "status": "incomplete" if reason else "completed",
            "incomplete_details": {"reason": reason} if reason else None,
            "output": self._items(says),
        }

    def stream(self, says, model):
        whole = self.whole(says, model)
        begun = whole | {"status": "in_progress", "output": [], "usage": None}
        events = [{"type": "response.created", "response": begun | {"incomplete_details": None}}]
        for index, item in enumerate(whole["output"]):
            place = {"output_index": index, "item_id": item["id"]}
            empty = {key: type(item[key])() for key in ("content", "arguments") if key in item}
            events.append({"type": "response.output_item.added", "item": item | empty, **place})
            for part in item.get("content", ()):
                delta = {"delta": part["text"], "content_index": 0, "logprobs": [], **place}
                events.append({"type": "response.output_text.delta", **delta})
            if "arguments" in item:
                delta = {"delta": item["arguments"], **place}
                events.append({"type": "response.function_call_arguments.delta", **delta})
            events.append({"type": "response.output_item.done", "item": item, **place})
        return events, [{"type": f"response.{whole['status']}", "response": whole}]

    def _items(self, says):
        def message(id, text, phase):
            content = [{"type": "output_text", "text": text, "annotations": []}]
            item = {"type": "message", "id": id, "role": "assistant", "status": "completed"}
            return item | {"content": content, "phase": phase}

        items = [{"type": "reasoning", "id": "rs_1", "summary": []}]
        items += [message("msg_0", says.commentary, "commentary")] if says.commentary else []
        call = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": says.tool}
        answer = message("msg_1", says.text, "final_answer")
        return [*items, call | {"arguments": says.text} if says.tool else answer]


class _Anthropic(_Protocol):
    def whole(self, says, model):
        block = {"type": "text", "text": says.text}
        if says.tool:
            block = {"type": "tool_use", "id": "toolu_1", "name": says.tool}
            block["input"] = json.loads(says.text)
        usage = {"input_tokens": INPUT - CACHED, "cache_read_input_tokens": CACHED}
        return {
            **{"id": "msg_1", "type": "message", "role": "assistant", "model": model},
            "content": [block],
            "stop_reason": says.reason("end_turn", "max_tokens", "refusal", "tool_use"),
            "stop_sequence": None,
            "usage": usage | {"cache_creation_input_tokens": 0, "output_tokens": OUTPUT},
        }

    def stream(self, says, model):
        whole = self.whole(says, model)
        block = whole["content"][0] | ({"input": {}} if says.tool else {"text": ""})
        kind, key = ("input_json_delta", "partial_json") if says.tool else ("text_delta", "text")
        events = [
            {"type": "message_start", "message": whole | {"content": [], "stop_reason": None}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            *(
                {"type": "content_block_delta", "index": 0, "delta": {"type": kind, key: piece}}
                for piece in says.pieces
            ),
        ]
        end = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
        return events, [
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": end, "usage": whole["usage"]},
            {"type": "message_stop"},
        ]

    def error(self, fails):
        return {"type": "error", "error": {"type": "api_error", "message": fails.message}}


class _Gemini(_Protocol):
    def whole(self, says, model, text=None):
        part = {"text": says.text if text is None else text}
        if says.tool and text is None:
            part = {"functionCall": {"name": says.tool, "args": json.loads(says.text)}}
        reason = says.reason("STOP", "MAX_TOKENS", "SAFETY")
        usage = {
            "promptTokenCount": INPUT,
            "cachedContentTokenCount": CACHED,
            "candidatesTokenCount": OUTPUT - REASONING,
            "thoughtsTokenCount": REASONING,
            "totalTokenCount": INPUT + OUTPUT,
        }
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": reason}
        return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": model}

    def stream(self, says, model):
        if says.tool:
            return [], [self.whole(says, model)]
        contents = [{"role": "model", "parts": [{"text": piece}]} for piece in says.pieces]
        events = [{"candidates": [{"content": it}], "modelVersion": model} for it in contents]
        return events, [self.whole(says, model, text="")]


class _Bedrock(_Protocol):
    stream_type = "application/vnd.amazon.eventstream"

    def whole(self, says, model):
        block = {"text": says.text}
        if says.tool:
            block = {"toolUse": {"toolUseId": "t1", "name": says.tool}}
            block["toolUse"]["input"] = json.loads(says.text)
        usage = {"inputTokens": INPUT - CACHED, "cacheReadInputTokens": CACHED}
        return {
            "output": {"message": {"role": "assistant", "content": [block]}},
            "stopReason": says.reason("end_turn", "max_tokens", "guardrail_intervened", "tool_use"),
            "usage": usage | {"outputTokens": OUTPUT, "totalTokens": INPUT + OUTPUT},
            "metrics": {"latencyMs": 1},
        }

    def stream(self, says, model):
        whole, place = self.whole(says, model), {"contentBlockIndex": 0}
        events = [("messageStart", {"role": "assistant"})]
        if says.tool:
            start = {"toolUse": {"toolUseId": "t1", "name": says.tool}}
            events.append(("contentBlockStart", {"start": start, **place}))
        for piece in says.pieces:
            delta = {"toolUse": {"input": piece}} if says.tool else {"text": piece}
            events.append(("contentBlockDelta", {"delta": delta, **place}))
        return events, [
            ("contentBlockStop", place),
            ("messageStop", {"stopReason": whole["stopReason"]}),
            ("metadata", {"usage": whole["usage"], "metrics": whole["metrics"]}),
        ]

    def frame(self, event):
        kind, payload = event[0], json.dumps(event[1]).encode()
        headers = b"".join(
            bytes([len(name)]) + name + b"\x07" + struct.pack(">H", len(value)) + value
            for name, value in [(b":message-type", b"event"), (b":event-type", kind.encode())]
        )
        sizes = struct.pack(">II", len(headers) + len(payload) + 16, len(headers))
        message = sizes + struct.pack(">I", zlib.crc32(sizes)) + headers + payload
        return message + struct.pack(">I", zlib.crc32(message))

    def error(self, fails):
        return {"message": fails.message}


class _Ollama(_Protocol):
    stream_type = "application/x-ndjson"

    def whole(self, says, model):
        message = {"role": "assistant", "content": "" if says.tool else says.text}
        if says.tool:
            function = {"name": says.tool, "arguments": json.loads(says.text)}
            message["tool_calls"] = [{"function": function}]
        return {
            **{"model": model, "created_at": "2026-05-14T10:00:00Z", "message": message},
            **{"done": True, "done_reason": says.reason("stop", "length", "stop")},
            **{"prompt_eval_count": INPUT, "eval_count": OUTPUT},
        }

    def stream(self, says, model):
        whole = self.whole(says, model)
        messages = [{"role": "assistant", "content": piece} for piece in says.pieces]
        head = {"model": model, "created_at": whole["created_at"], "done": False}
        events = [head | {"message": it} for it in ([whole["message"]] if says.tool else messages)]
        return events, [whole | {"message": {"role": "assistant", "content": ""}}]

    def frame(self, event):
        return json.dumps(event).encode() + b"\n"

    def error(self, fails):
        return {"error": fails.message}


_PROTOCOLS = {
    "/chat/completions": _Chat(),
    "/responses": _Responses(),
    "/v1/messages": _Anthropic(),
    "enerateContent": _Gemini(),
    "/converse": _Bedrock(),
    "/api/chat": _Ollama(),
}
