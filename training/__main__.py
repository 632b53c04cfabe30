"""Train, export and score the semantic check's model. Run it again to go on after a stop."""

import argparse
import json
import math
from dataclasses import asdict, fields
from itertools import islice
from pathlib import Path

import torch
from huggingface_hub import snapshot_download

from cove_core import OpenAIModel
from cove_core.checks.semantic.model import FORMAT, Model
from cove_core.checks.semantic.tokens import Vocabulary
from training import real_errors, scoring
from training.card import Run, card, run_of
from training.corpus import Corpus
from training.export import export, restore
from training.generated.values import LANGUAGES
from training.learning import Budget, learn
from training.lessons import lessons
from training.network import Network
from training.recipe import Recipe
from training.vocabulary import prune, sample_texts, shared_ids

EXCERPT_BYTES = 700
_BASE_FILES = ["config.json", "model.safetensors", "tokenizer.json"]
_ASKING = {"schema_mode": "json_schema", "temperature": 0, "max_tokens": 200, "timeout": 600}


def main() -> None:
    args = _arguments()
    recipe = Recipe(**{option.name: getattr(args, option.name) for option in fields(Recipe)})
    torch.manual_seed(recipe.seed)
    torch.set_num_threads(args.threads)
    base = Path(snapshot_download(recipe.base, allow_patterns=_BASE_FILES))
    corpus, folder = Corpus(args.data), args.run / "model"
    kept = _start(args.run, recipe, base, corpus, args.start)
    real = args.run / "real_errors.jsonl.gz"
    if args.server:
        erring = OpenAIModel(args.model, base_url=args.server, **_ASKING)
        real_errors.collect(erring, corpus, args.asked, real)
    corpus = Corpus(args.data, real=real if real.exists() else None)
    network = Network(base, kept, recipe.layers, recipe.frozen)
    if args.start:
        restore(network, args.start / "model.onnx")
    vocabulary = Vocabulary(folder / "tokenizer.json")
    budget = Budget(args.hours * 3600, args.lessons)
    progress = learn(network, vocabulary, corpus, recipe, budget, args.run / "checkpoint.pt")

    export(network, folder / "model.onnx")
    runs = [*_earlier_runs(args.start), run_of(recipe, progress.seen, progress.seconds / 3600)]
    _write_settings(folder, scoring.UNFITTED, runs)
    held_out = lessons(Corpus(args.data, held_out=True), "held out", (EXCERPT_BYTES,) * 2)
    results = scoring.results_of(Model(folder), list(islice(held_out, args.scored)))
    _write_settings(folder, mixes := scoring.fit_mixes(results), runs)
    scores = scoring.aurocs(results, mixes)
    (folder / "README.md").write_text(card(runs, scores), encoding="utf-8")
    megabytes = sum(path.stat().st_size for path in folder.iterdir()) / 1e6
    print(f"Wrote {folder} ({megabytes:.1f} MB). Held-out AUROC: {scores['all'][1]:.3f}")


def _start(run: Path, recipe: Recipe, base: Path, corpus: Corpus, start: Path | None) -> list[int]:
    """Prune the vocabulary, unless the run has begun. Gives the base's ids that are kept."""
    path = run / "run.json"
    if not path.exists():
        if start:
            tokenizer = (start / "tokenizer.json").read_text(encoding="utf-8")
            kept = shared_ids(base / "tokenizer.json", tokenizer)
        else:
            tokenizer, kept = prune(base / "tokenizer.json", sample_texts(corpus))
        (run / "model").mkdir(parents=True, exist_ok=True)
        (run / "model" / "tokenizer.json").write_text(tokenizer, encoding="utf-8")
        path.write_text(json.dumps({"recipe": asdict(recipe), "kept": kept}), encoding="utf-8")
    saved = json.loads(path.read_text(encoding="utf-8"))
    if saved["recipe"] != asdict(recipe):
        raise SystemExit(f"{run} was started with other settings: {saved['recipe']}")
    return saved["kept"]


def _earlier_runs(start: Path | None) -> list[Run]:
    return json.loads((start / "settings.json").read_bytes())["runs"] if start else []


def _write_settings(folder: Path, mixes: dict[str, list[float]], runs: list[Run]) -> None:
    settings = {"format": FORMAT, "languages": LANGUAGES, "excerpt_bytes": EXCERPT_BYTES}
    text = json.dumps(settings | {"mixes": mixes, "runs": runs}, indent=1)
    (folder / "settings.json").write_text(text + "\n", encoding="utf-8")


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m training", description=__doc__)
    parser.add_argument("data", type=Path, help="holds the sets that training/sets.toml lists")
    parser.add_argument("run", type=Path, help="gets the checkpoint, and the result in model/")
    parser.add_argument("--hours", type=float, required=True, help="of training, over all starts")
    parser.add_argument("--start", type=Path, help="a folder of weights to train further")
    parser.add_argument("--lessons", type=int, default=math.inf, help="stop after so many")
    parser.add_argument("--scored", type=int, default=3000, help="held-out claims to score")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--server", help="the URL of a model whose real errors are learnt too")
    parser.add_argument("--model", default="default", help="its name on that server")
    parser.add_argument("--asked", type=int, default=100, help="how many records it is asked for")
    for option in fields(Recipe):
        name, help = option.name.replace("_", "-"), f"{option.metadata['help']} ({option.default})"
        parser.add_argument(f"--{name}", type=option.type, default=option.default, help=help)
    return parser.parse_args()


if __name__ == "__main__":
    main()
