"""Time hpobench's trainer against a plain PyTorch GPT: python -m experiments.speed.trainer --help

The two take turns, each in a process of its own, so that neither inherits the other's allocator settings,
kernel caches or peak memory. Our evaluations are counted, and the baseline makes none.
"""

import argparse
import multiprocessing
import resource
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from experiments.speed.plain_gpt import PlainTrainer
from experiments.speed.trainer_workloads import SCALES, describe, read_corpus
from hpobench.tasks.gpt.settings import TrainerSettings
from hpobench.tasks.gpt.trainer import Trainer, resolve_precision

# Trial lengths in evaluation intervals, most of them short, as early stopping leaves them.
_GPU_TRIAL_LENGTHS = (1, 1, 4, 1, 1, 16, 1, 4)


@dataclass(frozen=True)
class Timing:
    """Milliseconds a step."""

    warm: float
    first_interval: float  # of a new trial, up to its first evaluation, with construction counted


def timed(options: argparse.Namespace, work: Callable[[], object]) -> float:
    """Milliseconds. With one thread on a CPU this is CPU time, which other load disturbs far less."""
    clock = time.process_time if options.device == "cpu" and options.threads == 1 else time.perf_counter
    start = clock()
    work()
    if options.device == "cuda":
        torch.cuda.synchronize()
    return 1000 * (clock() - start)


def settings_for(options: argparse.Namespace) -> TrainerSettings:
    eval_chars = SCALES[options.scale].eval_chars
    return TrainerSettings(eval_chars, options.device, options.precision, cuda_graph=options.cuda_graph)


def build_ours(options: argparse.Namespace, params: dict[str, Any]) -> Trainer:
    return Trainer(read_corpus(options.text), params, 0, settings_for(options))


def build_plain(options: argparse.Namespace, params: dict[str, Any]) -> PlainTrainer:
    corpus = read_corpus(options.text)
    return PlainTrainer(corpus.train, len(corpus.vocabulary), params, 0, options.device)


def time_our_steps(options: argparse.Namespace, params: dict[str, Any]) -> Timing:
    every = SCALES[options.scale].eval_every
    built: list[Trainer] = []
    construction = timed(options, lambda: built.append(build_ours(options, params)))
    trainer = built[0]
    first_step = timed(options, lambda: trainer.train(1))
    first_evaluation = timed(options, trainer.evaluate)
    step = timed(options, lambda: trainer.train(options.steps)) / options.steps
    evaluation = timed(options, trainer.evaluate)
    first_interval = construction + first_step + (every - 1) * step + first_evaluation
    return Timing(step + evaluation / every, first_interval / every)


def time_plain_steps(options: argparse.Namespace, params: dict[str, Any]) -> Timing:
    every = SCALES[options.scale].eval_every
    built: list[PlainTrainer] = []
    construction = timed(options, lambda: built.append(build_plain(options, params)))
    first_step = timed(options, lambda: built[0].train(1))
    step = timed(options, lambda: built[0].train(options.steps)) / options.steps
    return Timing(step, (construction + first_step + (every - 1) * step) / every)


def time_our_trial(options: argparse.Namespace, params: dict[str, Any], intervals: int) -> float:
    def trial() -> None:
        trainer = build_ours(options, params)
        for _ in range(intervals):
            trainer.advance(SCALES[options.scale].eval_every)

    return timed(options, trial)


def time_plain_trial(options: argparse.Namespace, params: dict[str, Any], intervals: int) -> float:
    torch.compiler.reset()  # or it would give up compiling after eight shapes
    steps = intervals * SCALES[options.scale].eval_every
    return timed(options, lambda: build_plain(options, params).train(steps))


def peak_megabytes(device: str) -> float:
    if device == "cuda":
        return torch.cuda.max_memory_reserved() / 1e6
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def compare_steps(options: argparse.Namespace, ours: ProcessPoolExecutor, plain: ProcessPoolExecutor) -> None:
    scale = SCALES[options.scale]
    warm_ratios, first_ratios = [], []
    print("layers,heads,width,block,batch  plain ms  ours ms  ratio  first interval")
    for index, params in enumerate([scale.default(), *scale.draw(options.shapes, options.seed)]):
        turns = [
            (
                plain.submit(time_plain_steps, options, params).result(),
                ours.submit(time_our_steps, options, params).result(),
            )
            for _ in range(options.rounds)
        ]
        plain_ms, our_ms = (
            statistics.median(timing.warm for timing in side) for side in zip(*turns, strict=True)
        )
        first_ratio = (
            turns[0][0].first_interval / turns[0][1].first_interval
        )  # later rounds find kernels cached
        name = describe(params) + ("" if index else " (default)")
        print(
            f"{name:30} {plain_ms:9.1f} {our_ms:8.2f} {plain_ms / our_ms:6.2f} {first_ratio:15.2f}",
            flush=True,
        )
        if index:
            warm_ratios.append(plain_ms / our_ms)
            first_ratios.append(first_ratio)
    if warm_ratios:
        print(
            f"geometric mean over {len(warm_ratios)} drawn shapes: "
            f"{statistics.geometric_mean(warm_ratios):.2f}x "
            f"({min(warm_ratios):.2f} to {max(warm_ratios):.2f}); "
            f"first interval, set-up included: {statistics.geometric_mean(first_ratios):.2f}x"
        )


def compare_trials(
    options: argparse.Namespace, ours: ProcessPoolExecutor, plain: ProcessPoolExecutor
) -> None:
    scale = SCALES[options.scale]
    plain_total = our_total = 0.0
    print("layers,heads,width,block,batch  steps  plain s  ours s")
    for index, params in enumerate(scale.draw(options.shapes, options.seed)):
        intervals = _GPU_TRIAL_LENGTHS[index % len(_GPU_TRIAL_LENGTHS)]
        plain_s = plain.submit(time_plain_trial, options, params, intervals).result() / 1000
        our_s = ours.submit(time_our_trial, options, params, intervals).result() / 1000
        print(
            f"{describe(params):30} {intervals * scale.eval_every:6} {plain_s:8.1f} {our_s:7.1f}", flush=True
        )
        plain_total, our_total = plain_total + plain_s, our_total + our_s
    if our_total:
        print(f"all trials, set-up included: {plain_total / our_total:.2f}x")


def warm_up(options: argparse.Namespace, ours: bool) -> None:
    """Pay for imports and first calls, as a search's workers do before its clock starts."""
    torch.set_num_threads(options.threads)
    (build_ours if ours else build_plain)(options, SCALES["laptop"].default() | {"batch_size": 3}).train(2)


def train_largest(options: argparse.Namespace) -> None:
    build_ours(options, SCALES[options.scale].largest()).advance(2)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--text", type=Path, help="default: the text of pydoc_data.topics")
    parser.add_argument("--scale", choices=SCALES, default="laptop")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu", help="cuda times whole trials")
    parser.add_argument(
        "--precision", choices=["auto", "bf16", "fp32"], default="auto", help="of our trainer"
    )
    parser.add_argument("--cuda-graph", action="store_true")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--shapes", type=int, default=30, help="how many to draw from the `large` space")
    parser.add_argument("--seed", type=int, default=0, help="of the draw")
    parser.add_argument("--steps", type=int, default=10, help="timed in each turn on a CPU")
    parser.add_argument(
        "--rounds", type=int, default=3, help="turns for each shape on a CPU; the median counts"
    )
    parser.add_argument("--largest", action="store_true", help="include the largest shape in our peak memory")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    precision = resolve_precision(settings_for(options))
    print(f"torch {torch.__version__}, {options.device}, {options.threads} thread(s), ours in {precision}")
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn) as ours, ProcessPoolExecutor(1, spawn) as plain:
        ours.submit(warm_up, options, True).result()
        plain.submit(warm_up, options, False).result()
        (compare_trials if options.device == "cuda" else compare_steps)(options, ours, plain)
        if options.largest:
            ours.submit(train_largest, options).result()
        for name, side in (("plain", plain), ("ours", ours)):
            print(f"peak memory, {name}: {side.submit(peak_megabytes, options.device).result():.0f} MB")


if __name__ == "__main__":
    main()
