"""Fit the virtual clock's cost model to this machine.

  hpobench calibrate [out=cost.yaml] [shapes=150] [budget=auto] [task=pydocs] [backend.threads=1] [seed=0]

It times shapes drawn from the large space, fits on two thirds, and reports the error on the rest.
Use the result with `hpobench run backend=sim cost=cost.yaml`.
"""

from pathlib import Path

from hpobench.cli.arguments import parse_overrides, parser_for
from hpobench.core.errors import InputError

_FEWEST_SHAPES = 30


def main(arguments: list[str]) -> None:
    options = parser_for("calibrate", __doc__).parse_intermixed_args(arguments)
    import numpy as np
    import yaml

    from hpobench.backends.hardware import describe_machine
    from hpobench.backends.threads import limited_threads
    from hpobench.cli.progress import progress
    from hpobench.core.files import write_text
    from hpobench.runs.planner import Planner
    from hpobench.tasks.gpt import calibration
    from hpobench.tasks.gpt.task import GptTask

    overrides = {"task": "pydocs", "space": "large", "backend.threads": 1} | parse_overrides(options.words)
    out, shapes = Path(str(overrides.pop("out", "cost.yaml"))).expanduser(), overrides.pop("shapes", 150)
    if not isinstance(shapes, int) or shapes < _FEWEST_SHAPES:
        raise InputError(f"shapes={shapes}: a fit needs at least {_FEWEST_SHAPES}.")
    if out.exists() or not out.parent.is_dir():
        raise InputError(f"{out} already exists, or its folder doesn't. Choose another out=.")
    plan = Planner("run", options.config_dir).plan(overrides | {"method": "random"})
    task, prior, timings = plan.task, plan.task.prior(plan.seed, plan.budget), []
    if not isinstance(task, GptTask):
        raise InputError("Only GPT tasks have a cost model. Leave out task=.")

    task.warm_up()
    with limited_threads(plan.backend.threads), progress("shapes") as show:
        for done in range(shapes):
            show(done, shapes)
            # A tame rate: a model that blows up does other arithmetic.
            timings.append(calibration.time_shape(task, prior.draw() | {"lr": 1e-3}))
    fitted, unseen = timings[: shapes * 2 // 3], timings[shapes * 2 // 3 :]
    model = calibration.fit(task, fitted)
    errors = calibration.relative_errors(task, model, unseen, plan.budget.eval_every or 1)

    facts = task.facts()
    processor = facts.get("gpu") or describe_machine()["cpu"]
    machine = f"{processor}, {facts['precision']}, threads={plan.backend.threads}"
    accuracy = (
        f"Error on {len(unseen)} unseen shapes: median {np.median(errors):.1%}, "
        f"90th percentile {np.quantile(errors, 0.9):.1%}."
    )
    heading = f"# Fitted to {plan.config['budget']['name']} shapes on {machine}.\n# {accuracy}\n"
    write_text(out, heading + yaml.safe_dump(model.model_dump(), sort_keys=False))
    print(f"{accuracy}\nWrote {out}. Use it with: hpobench run backend=sim cost={out}")
