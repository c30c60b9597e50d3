"""Check that speed costs no accuracy: python -m experiments.accuracy.trainer --help

Exits with 1 if a result is outside its bounds.
"""

import argparse
import statistics
import sys
from pathlib import Path

import numpy as np
import torch

from experiments.speed.plain_gpt import PlainTrainer
from experiments.speed.trainer_workloads import SCALES, read_corpus
from hpobench.tasks.gpt.corpus import Corpus
from hpobench.tasks.gpt.settings import TrainerSettings
from hpobench.tasks.gpt.trainer import Trainer

SEEDS = (0, 1, 2)
STEPS = 1000
LARGEST_GAP = 0.02
RECIPE_BOUNDS = (1.86, 1.94)


def plain_loss(corpus: Corpus, seed: int) -> float:
    """The plain GPT's loss on the whole validation text, cut into the same windows as ours.

    It starts from our weights and sees our batches, because seeds alone move the loss by about 0.02.
    """
    params = SCALES["laptop"].default()
    plain = PlainTrainer(corpus.train, len(corpus.vocabulary), params, seed)
    ours = Trainer(corpus, params, seed, TrainerSettings())
    plain.model.load_state_dict(ours.weights())
    batches = np.random.Generator(np.random.SFC64())
    batches.bit_generator.state = ours.state_dict()["batch_stream"]
    for starts in batches.integers(
        len(corpus.train) - params["block_size"], size=(STEPS, params["batch_size"])
    ):
        plain.step(torch.from_numpy(starts))
    model = plain.model.eval()
    tokens = torch.tensor(corpus.val.astype("int64"))
    windows = zip(
        tokens[:-1].split(params["block_size"]), tokens[1:].split(params["block_size"]), strict=True
    )
    with torch.no_grad():
        total = sum(model(inputs[None], targets[None]).item() * len(targets) for inputs, targets in windows)
    return float(total / (len(tokens) - 1))


def bf16_matches_fp32(corpus: Corpus, device: str) -> bool:
    """The laptop budget's default model, trained by us in both precisions and by the plain GPT in fp32."""
    params = SCALES["laptop"].default()
    losses = {
        precision: [
            Trainer(corpus, params, seed, TrainerSettings(device=device, precision=precision)).advance(STEPS)
            for seed in SEEDS
        ]
        for precision in ("bf16", "fp32")
    }
    losses["plain"] = [plain_loss(corpus, seed) for seed in SEEDS]
    means = {name: statistics.mean(values) for name, values in losses.items()}
    for name, values in losses.items():
        print(f"{name:6}", *(f"{value:.4f}" for value in values), f" mean {means[name]:.4f}")
    return all(abs(means["bf16"] - means[name]) <= LARGEST_GAP for name in ("fp32", "plain"))


def recipe_reproduces(corpus: Corpus, device: str) -> bool:
    """nanoGPT's published recipe for a CPU. The bounds hold for Tiny Shakespeare only."""
    params = SCALES["laptop"].default() | {"n_layer": 4, "n_head": 4, "n_embd": 128, "block_size": 64}
    params |= {"batch_size": 12, "dropout": 0.0, "lr": 1e-3, "beta2": 0.99, "weight_decay": 0.1}
    settings = TrainerSettings(device=device, warmup_steps=100, cosine_steps=2000, clip=1.0)
    trainer = Trainer(corpus, params, 0, settings)
    loss = trainer.advance(2000)
    print(f"{trainer.precision}: {loss:.4f}; expected {RECIPE_BOUNDS[0]} to {RECIPE_BOUNDS[1]}")
    return RECIPE_BOUNDS[0] <= loss <= RECIPE_BOUNDS[1]


def main() -> None:
    checks = {"precision": bf16_matches_fp32, "recipe": recipe_reproduces}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=checks)
    parser.add_argument("--text", type=Path, help="default: the text of pydoc_data.topics")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    if options.check == "recipe" and options.text is None:
        parser.error("the recipe is for Tiny Shakespeare: give that file as --text")
    torch.set_num_threads(options.threads)
    passed = checks[options.check](read_corpus(options.text), options.device)
    print("within bounds" if passed else "OUT OF BOUNDS")
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
