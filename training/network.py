"""A BERT encoder that takes the inputs of `cove_core.checks.semantic.encoding`."""

import json
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from cove_core.checks.semantic.encoding import MARKS, SHARED

_IN_THE_BASE = {
    "mix": "attention.output.dense",
    "mixed_norm": "attention.output.LayerNorm",
    "widen": "intermediate.dense",
    "narrow": "output.dense",
    "norm": "output.LayerNorm",
}
_MARK_SCALE = 10.0  # the marks start at zero, and must grow faster than the other weights


class Layer(nn.Module):
    def __init__(self, config: dict) -> None:
        super().__init__()
        width, epsilon = config["hidden_size"], config["layer_norm_eps"]
        self.heads = config["num_attention_heads"]
        self.scale = (width / self.heads) ** -0.5
        self.attend = nn.Linear(width, 3 * width)
        self.mix = nn.Linear(width, width)
        self.mixed_norm = nn.LayerNorm(width, epsilon)
        self.widen = nn.Linear(width, config["intermediate_size"])
        self.narrow = nn.Linear(config["intermediate_size"], width)
        self.norm = nn.LayerNorm(width, epsilon)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        rows, length, width = states.shape
        parts = self.attend(states).view(rows, length, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
        query, key, value = parts.unbind()
        # In half precision on a processor, this is faster than PyTorch's own attention.
        affinity = (query * self.scale) @ key.transpose(-1, -2)
        seen = (affinity + mask.to(affinity.dtype)).softmax(-1) @ value
        states = self.mixed_norm(states + self.mix(seen.transpose(1, 2).reshape(rows, -1, width)))
        return self.norm(states + self.narrow(functional.gelu(self.widen(states))))


class Network(nn.Module):
    """The base's first `layers` layers, of which the first `frozen` do not learn."""

    def __init__(self, base: Path, kept: list[int], layers: int, frozen: int) -> None:
        super().__init__()
        config = json.loads((base / "config.json").read_text(encoding="utf-8"))
        saved = load_file(base / "model.safetensors")
        saved = {name.removeprefix("roberta."): tensor for name, tensor in saved.items()}
        width, self.frozen = config["hidden_size"], frozen
        words = saved["embeddings.word_embeddings.weight"][kept]
        # They are rounded before training, so that the export loses nothing here.
        self.register_buffer("scales", words.abs().amax(1, keepdim=True) / 127)
        self.register_buffer("words", (words / self.scales).round().to(torch.int8))
        positions = saved["embeddings.position_embeddings.weight"][-512:]
        self.register_buffer(
            "places", positions + saved["embeddings.token_type_embeddings.weight"][0]
        )
        self.norm = nn.LayerNorm(width, config["layer_norm_eps"])
        self.norm.load_state_dict(_under("embeddings.LayerNorm", saved))
        self.layers = nn.ModuleList(_layer(config, saved, at) for at in range(layers))
        self.marks = nn.Embedding.from_pretrained(torch.zeros(MARKS, width), freeze=False)
        self.head = nn.Linear(width, 3)
        self.norm.requires_grad_(False)
        self.layers[:frozen].requires_grad_(False)

    def forward(self, tokens: Tensor, positions: Tensor, marks: Tensor, groups: Tensor) -> Tensor:
        states = self.norm(
            self.words[tokens].float() * self.scales[tokens] + self.places[positions]
        )
        seen, seer = groups[:, None, None, :], groups[:, None, :, None]
        mask = torch.where((seen == SHARED) | (seen == seer), 0.0, -1e4)
        for at, layer in enumerate(self.layers):
            if at == self.frozen:
                states = states + _MARK_SCALE * self.marks(marks)
            states = layer(states, mask)
        return self.head(states)


def _layer(config: dict, saved: dict[str, Tensor], at: int) -> Layer:
    layer, own = Layer(config), _under(f"encoder.layer.{at}", saved)
    for name, in_base in _IN_THE_BASE.items():
        getattr(layer, name).load_state_dict(_under(in_base, own))
    parts = [_under(f"attention.self.{part}", own) for part in ("query", "key", "value")]
    layer.attend.load_state_dict({name: torch.cat([x[name] for x in parts]) for name in parts[0]})
    return layer


def _under(prefix: str, saved: dict[str, Tensor]) -> dict[str, Tensor]:
    start = f"{prefix}."
    return {name.removeprefix(start): x for name, x in saved.items() if name.startswith(start)}
