"""The local runtime, on a tiny Llama model that is built here and says "a b" to anything."""

import json
import pickle

import pytest

from cove_core import LocalModel, ProviderError, Request, UsageError

conversion = pytest.importorskip("cove_core.models.conversion")

VOCABULARY = ["<end>", "<unknown>", "<reply>", "a", "b"]
FOLLOWER = {"<reply>": "a", "a": "b", "b": "<end>"}
WIDTH = 8
CONFIG = {
    "model_type": "llama",
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "num_hidden_layers": 1,
    "vocab_size": len(VOCABULARY),
    "rms_norm_eps": 1e-5,
    "max_position_embeddings": 16,
    "eos_token_id": 0,
}
TEMPLATE = "{% for message in messages %}{{ message.content }} {% endfor %}<reply>"


def tensors():
    import numpy as np
    from ml_dtypes import bfloat16

    head = np.zeros((len(VOCABULARY), WIDTH))
    for token, follower in FOLLOWER.items():
        head[VOCABULARY.index(follower), VOCABULARY.index(token)] = 1
    rows = dict.fromkeys(("self_attn.q", "self_attn.o", "mlp.gate", "mlp.up", "mlp.down"), WIDTH)
    rows |= dict.fromkeys(("self_attn.k", "self_attn.v"), WIDTH // 2)
    named = {
        "lm_head": head,
        "model.embed_tokens": np.eye(len(VOCABULARY), WIDTH),
        "model.norm": np.ones(WIDTH),
        "model.layers.0.input_layernorm": np.ones(WIDTH),
        "model.layers.0.post_attention_layernorm": np.ones(WIDTH),
        **{f"model.layers.0.{name}_proj": np.zeros((n, WIDTH)) for name, n in rows.items()},
    }
    return {f"{name}.weight": tensor.astype(bfloat16) for name, tensor in named.items()}


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A folder in place of Hugging Face."""
    from safetensors.numpy import save_file
    from tokenizers import Tokenizer, models, pre_tokenizers

    (folder := tmp_path / "hub").mkdir()
    ids = {token: index for index, token in enumerate(VOCABULARY)}
    tokenizer = Tokenizer(models.WordLevel(ids, unk_token="<unknown>"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.save(str(folder / "tokenizer.json"))
    save_file(tensors(), folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(CONFIG))
    (folder / "tokenizer_config.json").write_text(json.dumps({"chat_template": TEMPLATE}))
    monkeypatch.setattr(conversion, "cached_assets_path", lambda *_, **__: tmp_path)
    monkeypatch.setattr(conversion, "hf_hub_download", lambda _, name: folder / name)
    monkeypatch.setattr(conversion, "snapshot_download", lambda *_, **__: folder)
    return folder


def ask(model, content, **settings):
    return model.complete(Request([{"role": "user", "content": content}], **settings))


def test_a_converted_model_answers_and_counts_its_tokens(hub):
    reply = ask(LocalModel("test/tiny"), "b b a")
    assert (reply.text, reply.finish_reason) == ("a b", "stop")
    assert (reply.input_tokens, reply.output_tokens) == (4, 3)


def test_a_reply_that_runs_out_of_room_says_so(hub):
    model = LocalModel("test/tiny")
    for reply in ask(model, "a", max_tokens=1), ask(model, "a " * 14):
        assert (reply.text, reply.finish_reason) == ("a", "length")


def test_a_long_prompt_and_an_image_are_refused(hub):
    model = LocalModel("test/tiny")
    with pytest.raises(UsageError, match="21 tokens, and the context window of test/tiny takes 16"):
        ask(model, "a " * 20)
    with pytest.raises(UsageError, match="only text"):
        ask(model, [{"type": "image_url", "image_url": {"url": "data:,"}}])


def test_only_the_first_use_needs_the_network(hub, monkeypatch):
    def offline(*_):
        raise conversion.LocalEntryNotFoundError("offline")

    with monkeypatch.context() as patch:
        patch.setattr(conversion, "hf_hub_download", offline)
        with pytest.raises(ProviderError, match="Could not download test/tiny"):
            LocalModel("test/tiny")
    model = LocalModel("test/tiny")
    monkeypatch.setattr(conversion, "hf_hub_download", offline)
    assert ask(pickle.loads(pickle.dumps(model)), "a").text == "a b"


def test_another_architecture_is_refused(hub):
    (hub / "config.json").write_text(json.dumps({**CONFIG, "model_type": "gpt2"}))
    with pytest.raises(UsageError, match="Llama-architecture"):
        LocalModel("test/tiny")
