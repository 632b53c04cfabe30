"""A small open model that runs in this process, on the CPU."""

import json
import math
import time
from pathlib import Path
from typing import Any

from cove_core.errors import UsageError, needs_extra
from cove_core.models.base import Model, Reply, Request

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"

_REPLY_TOKENS = 1024
_SMALL_MODEL_BYTES = 2**30


class LocalModel(Model):
    """A Llama-architecture chat model, run by CTranslate2. It needs the `local` extra.

    Args:
        name: The model's name on Hugging Face. It is downloaded on first use.
    """

    def __init__(self, name: str = DEFAULT_MODEL) -> None:
        with needs_extra("local"):
            import ctranslate2
            from tokenizers import Tokenizer

            from cove_core.models.conversion import converted_model

            folder = converted_model(name)
            self._template = _chat_template(folder)
        config = json.loads((folder / "model_config.json").read_bytes())
        self.name = name
        self._window: int = config["max_position_embeddings"]
        ends = config["eos_token_id"]
        self._ends: list[int] = ends if isinstance(ends, list) else [ends]
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self._generator = ctranslate2.Generator(str(folder), compute_type=_precision(folder))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.name,)

    def complete(self, request: Request) -> Reply:
        prompt = self._encode(request)
        room = min(request.max_tokens or _REPLY_TOKENS, self._window - len(prompt))
        deadline = time.monotonic() + (request.timeout or math.inf)
        [result] = self._generator.generate_batch(
            [[str(token) for token in prompt]],
            max_length=room,
            end_token=self._ends,
            return_end_token=True,
            include_prompt_in_result=False,
            sampling_topk=40 if request.temperature else 1,
            sampling_temperature=request.temperature or 1,
            callback=lambda _step: time.monotonic() > deadline,
        )
        tokens = result.sequences_ids[0]
        finished = bool(tokens) and tokens[-1] in self._ends
        text = self._tokenizer.decode(tokens[:-1] if finished else tokens)
        return Reply(text, "stop" if finished else "length", len(prompt), len(tokens))

    def _encode(self, request: Request) -> list[int]:
        if not all(isinstance(message["content"], str) for message in request.messages):
            raise UsageError(f"{self.name} reads only text. Use a vision model for an image.")
        text = self._template.render(messages=request.messages, add_generation_prompt=True)
        tokens = list(self._tokenizer.encode(text, add_special_tokens=False).ids)
        if len(tokens) >= self._window:
            raise UsageError(
                f"The prompt has {len(tokens):,} tokens, and the context window of {self.name} "
                f"takes {self._window:,}."
            )
        return tokens


def _precision(folder: Path) -> str:
    """Rounding to 8 bits can derail a small model. A large one needs the memory it saves."""
    return "float32" if (folder / "model.bin").stat().st_size < _SMALL_MODEL_BYTES else "int8"


def _chat_template(folder: Path) -> Any:
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    settings = json.loads((folder / "tokenizer_config.json").read_bytes())
    file = folder / "chat_template.jinja"
    template = file.read_text("utf-8") if file.exists() else settings.get("chat_template")
    if not isinstance(template, str):
        raise UsageError("This model has no chat template. Choose an instruction-tuned one.")
    # A special token is saved either as its text or as a record of it.
    tokens = {
        key: token["content"] if isinstance(token, dict) else token
        for key in ("bos_token", "eos_token")
        if (token := settings.get(key))
    }
    environment = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True)
    return environment.from_string(template, globals=tokens)
