"""Search a space with one method.

  hpobench run [method=asha] [space=small] [task=shakespeare] [budget=auto] [backend=ray] [seed=0] [out=DIR]

`hpobench list` shows the options of each group; a group also takes a file, as in method=mine.yaml.
Any key under a group can be set, and --cfg prints them all:

  budget.time_s=300  budget.max_trials=50  budget.workers=2  method.reduction_factor=4
  task=text task.path=FILE
  task=table task.path=DIR task.name=NAME
  task=custom task.target=FILE.py:Class task.space=FILE.yaml
  params.n_layer=3     hold a hyperparameter at one value
  keep_weights=true    save the winner's weights
"""

from hpobench.cli.single import main_for


def main(arguments: list[str]) -> None:
    main_for("run", __doc__, arguments)
