"""The settings that say how hard COVE tries and what it accepts."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

from cove_core.decision.calibration import Calibration, weights_of
from cove_core.errors import UsageError
from cove_core.locales import parse_locale
from cove_core.records import Box

Embed = Callable[[list[str]], Sequence[Sequence[float]]]

Runner = Callable[[str, str], str | None]
"""Takes the code and one test. Returns None if the test passed, or else why it failed."""

Ocr = Callable[[bytes], Iterable[tuple[str, Box] | tuple[str, Box, float]]]
"""Takes the bytes of an image file. Gives each word with its box, and maybe its line's angle."""

Price = tuple[float, float] | str
"""US dollars for a million input and output tokens; or a listed model, as "provider/name"."""


@dataclass(frozen=True, kw_only=True)
class Policy:
    """Budgets, switches and limits. `docs/api.md` describes each."""

    # Budgets, across all tries.
    max_calls: int = 3
    max_parts: int = 200
    max_tokens: int | None = None
    max_seconds: float | None = None
    max_cost: float | None = None
    prices: Mapping[str, Price] | None = field(default=None, hash=False)

    # Sampling. None leaves the model's own setting alone.
    temperature: float | None = None
    reply_tokens: int | None = None

    # Before the call.
    prevention: bool = True
    hints: bool = True
    send_images: bool = True
    window: int | None = None

    # Checking.
    task_metrics: bool = True
    fingerprints: bool = False
    structures: bool = True
    anomalies: bool = False
    decision: Literal["evidence", "paper"] = "evidence"
    min_confidence: float | None = None
    error_rate: float | None = None
    calibration: Calibration | None = None
    runner: Runner | None = None
    ocr: Ocr | bool = True
    semantic: bool | str | Path = True
    max_semantic_claims: int = 24
    locale: str | None = None

    # Repair.
    repair: bool = True
    snap_to_source: bool = False
    consistency: Literal["never", "when_risky", "always"] = "never"
    sample_temperatures: tuple[float, float, float] | None = (0.1, 0.7, 0.3)
    embed: Embed | None = None

    # Limits.
    max_reply_chars: int = 2_000_000
    max_source_chars: int = 20_000_000
    max_depth: int = 100
    max_image_pixels: int = 50_000_000
    max_pages: int = 1_000
    max_unpacked_bytes: int = 200_000_000

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name.startswith("max_") or name in ("reply_tokens", "window"):
                is_unset = value is None and getattr(Policy, name) is None
                if not is_unset and not (isinstance(value, int | float) and value > 0):
                    raise UsageError(f"Policy.{name} must be above 0, not {value!r}.")
            elif name in _CHOICES and value not in _CHOICES[name]:
                raise UsageError(f"Policy.{name} must be one of {_CHOICES[name]}, not {value!r}.")
        if not 0 <= (self.min_confidence or 0) <= 1:
            raise UsageError("Policy.min_confidence must be between 0 and 1.")
        if self.error_rate is not None and not 0 < self.error_rate < 1:
            raise UsageError("Policy.error_rate must be between 0 and 1.")
        try:
            parse_locale(self.locale)
        except ValueError as error:
            raise UsageError(f"Policy.{error}") from error
        if not isinstance(self.semantic, bool):
            _require_model(self.semantic)
        for name, price in (self.prices or {}).items():
            if not _is_price(price):
                raise UsageError(
                    f"The price of {name} must be two amounts, for a million tokens in and out, "
                    f'or a listed model such as "azure/gpt-4o"; not {price!r}.'
                )
        if self.calibration is not None:
            weights_of(self.calibration)  # one that cannot be applied is refused before any call

    @classmethod
    def paper(cls, **changes: Any) -> Self:
        """The COVE paper's rule: one call; mean primary score ≥ 0.6 and CMAD confidence ≥ 0.5."""
        preset = cls(
            max_calls=1,
            temperature=0,
            reply_tokens=1024,
            fingerprints=True,
            anomalies=True,
            semantic=False,
            decision="paper",
        )
        return replace(preset, **changes)

    @classmethod
    def harness(cls, **changes: Any) -> Self:
        """The three-stage harness: always compare two samples, in at most 5 calls."""
        preset = cls(max_calls=5, anomalies=True, consistency="always")
        return replace(preset, **changes)


def _require_model(folder: object) -> None:
    if not isinstance(folder, str | Path):
        raise UsageError(f"Policy.semantic must be True, False or a folder, not {folder!r}.")
    if missing := [name for name in _MODEL_FILES if not Path(folder, name).is_file()]:
        raise UsageError(
            f"Policy.semantic names {str(folder)!r}, which lacks {', '.join(missing)}."
        )


_MODEL_FILES = ("model.onnx", "tokenizer.json", "settings.json")


def _is_price(price: Any) -> bool:
    if not isinstance(price, tuple | list):
        return isinstance(price, str) and "/" in price
    return len(price) == 2 and all(isinstance(n, int | float) and n >= 0 for n in price)


_CHOICES = {"decision": ("evidence", "paper"), "consistency": ("never", "when_risky", "always")}
