"""Train one configuration, without Ray. It leaves a run's folder.

  hpobench train [task=shakespeare] [budget=auto] [params.lr=3e-4 ...] [seed=0] [out=DIR]

--cfg prints every key. Among them:

  budget.max_steps=2000  budget.eval_every=100
  task.warmup_steps=100  task.cosine_steps=2000  task.final_lr_fraction=0.1  task.clip=1
  schedule=RUN/schedule.json    replay the winner of a PBT run
  keep_weights=true             save the best weights
"""

from hpobench.cli.single import main_for


def main(arguments: list[str]) -> None:
    main_for("train", __doc__, arguments)
