"""Fetch a Llama-style model from Hugging Face, and store an 8-bit copy for CTranslate2.

CTranslate2's own converter needs torch and transformers, which are many times larger than the
rest of the runtime. This one reads the safetensors files directly.
"""

import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (teaches NumPy the bfloat16 that the weights are stored in)
import numpy as np
from ctranslate2.specs import Activation, TransformerDecoderModelSpec
from huggingface_hub import cached_assets_path, hf_hub_download, snapshot_download
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, LocalEntryNotFoundError
from safetensors.numpy import load_file

from cove_core.errors import ProviderError, UsageError

Weights = dict[str, Any]


def converted_model(name: str) -> Path:
    """The folder of the 8-bit model. It is made on first use, and then works offline."""
    folder = cached_assets_path("cove", namespace=name) / "int8"
    if not folder.exists():
        # Built aside and renamed, so that an interrupted conversion leaves no half of a model.
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            draft = Path(scratch, "int8")
            draft.mkdir()
            convert(_download(name), draft)
            if not folder.exists():
                draft.rename(folder)
    return folder


def _download(name: str) -> Path:
    try:
        # The configuration first, to refuse a model before its gigabytes arrive.
        _read_config(Path(hf_hub_download(name, "config.json")))
        return Path(snapshot_download(name, allow_patterns=["*.json", "*.jinja", "*.safetensors"]))
    except (HfHubHTTPError, HFValidationError, LocalEntryNotFoundError) as error:
        raise ProviderError(f"Could not download {name} from Hugging Face: {error}") from error


def _read_config(path: Path) -> dict[str, Any]:
    config: dict[str, Any] = json.loads(path.read_bytes())
    unsupported = ("rope_scaling", "quantization_config", "attention_bias", "mlp_bias")
    if config.get("model_type") != "llama" or any(config.get(key) for key in unsupported):
        raise UsageError(
            "The local runtime takes plain Llama-architecture models, such as SmolLM2. "
            "Serve any other model behind an OpenAI-compatible endpoint."
        )
    return config


def convert(source: Path, target: Path) -> None:
    config = _read_config(source / "config.json")
    spec = _empty_spec(config)
    weights: Weights = {}
    for file in source.glob("*.safetensors"):
        weights |= load_file(file)
    _fill(spec.decoder, weights)

    # Tokens are named by their ids, so that only the tokenizer needs to know their text.
    spec.register_vocabulary([str(token) for token in range(config["vocab_size"])])
    spec.config.bos_token = spec.config.eos_token = spec.config.unk_token = "0"
    spec.config.layer_norm_epsilon = config["rms_norm_eps"]
    spec.validate()
    spec.optimize(quantization="int8_float32")
    spec.save(str(target))
    shutil.copy(source / "config.json", target / "model_config.json")
    for file in [*source.glob("tokenizer*.json"), *source.glob("*.jinja")]:
        shutil.copy(file, target)


def _empty_spec(config: dict[str, Any]) -> Any:
    heads = config["num_attention_heads"]
    key_heads = config.get("num_key_value_heads", heads)
    return TransformerDecoderModelSpec.from_config(
        config["num_hidden_layers"],
        heads,
        num_heads_kv=None if key_heads == heads else key_heads,
        activation=Activation.SWISH,
        ffn_glu=True,
        rms_norm=True,
        rotary_dim=0,
        rotary_interleave=False,
        rotary_base=float(config.get("rope_parameters", config).get("rope_theta", 10_000)),
    )


def _fill(decoder: Any, weights: Weights) -> None:
    decoder.scale_embeddings = False
    decoder.embeddings.weight = embeddings = weights["model.embed_tokens.weight"]
    decoder.projection.weight = weights.get("lm_head.weight", embeddings)
    decoder.layer_norm.gamma = weights["model.norm.weight"]
    for index, layer in enumerate(decoder.layer):
        _fill_layer(layer, weights, f"model.layers.{index}")


def _fill_layer(layer: Any, weights: Weights, prefix: str) -> None:
    def take(name: str) -> Any:
        return weights.pop(f"{prefix}.{name}.weight")

    attention = layer.self_attention
    attention.layer_norm.gamma = take("input_layernorm")
    attention.linear[0].weight = np.concatenate([take(f"self_attn.{x}_proj") for x in "qkv"])
    attention.linear[1].weight = take("self_attn.o_proj")
    layer.ffn.layer_norm.gamma = take("post_attention_layernorm")
    layer.ffn.linear_0.weight = take("mlp.gate_proj")
    layer.ffn.linear_0_noact.weight = take("mlp.up_proj")
    layer.ffn.linear_1.weight = take("mlp.down_proj")
