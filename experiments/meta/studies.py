"""Run the studies of Niseko's supplement on a meta-dataset, and store their outcomes for `make figures`."""

import argparse
import importlib
import json
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from experiments.meta.pools import digest, read_pools
from hpobench.backends.hardware import describe_machine
from hpobench.core.errors import HpobenchError, InputError
from hpobench.core.files import to_json, write_text
from hpobench.meta import get_context

RESULTS = Path(__file__).resolve().parents[2] / "results"
STUDIES = ("prediction", "halving", "exploration")
_FEWEST_FAMILIES = 10


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", nargs="+", choices=STUDIES, default=STUDIES)
    parser.add_argument("--meta", type=Path, default=RESULTS / "meta", help="the meta-dataset")
    parser.add_argument("--out", type=Path, default=RESULTS / "meta-studies")
    options = parser.parse_args(arguments)
    context = get_context(options.meta)
    pools, source = read_pools(context), digest(context)
    if len({pool.family for pool in pools if pool.classify}) < _FEWEST_FAMILIES:
        raise InputError(f"The studies need {_FEWEST_FAMILIES} families of classification datasets or more.")
    # Each study is charged for the start-up and the reading, as if it ran alone.
    start_up_s = time.process_time()
    options.out.mkdir(parents=True, exist_ok=True)
    for name in options.studies:
        began = time.process_time()
        outcome = importlib.import_module(f"experiments.meta.{name}").run(pools)
        cpu_s = start_up_s + time.process_time() - began
        facts = {"source": source, "cpu_s": round(cpu_s, 1), "cpu": describe_machine()["cpu"]}
        rounded = json.loads(json.dumps(outcome), parse_float=lambda text: round(float(text), 5))
        write_text(options.out / f"{name}.json", to_json(facts | rounded))
        print(f"{name}: {len(pools)} datasets in {cpu_s:.0f} s of CPU time")


if __name__ == "__main__":
    try:
        main()
    except HpobenchError as error:
        sys.exit(f"error: {error}")
