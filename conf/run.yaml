defaults:
  - method: asha
  - space: small
  - task: shakespeare
  - budget: auto
  - backend: ray
  - cost: cpu
  - _self_

seed: 0
out: null            # a new folder under results/runs
keep_weights: false  # save the winner's weights as weights.pt
params: {}           # hyperparameters to hold at one value, as in params.n_layer=3

# Results on earlier tasks, for the methods that learn from them. The other methods ignore it.
history:
  source: null   # `others` for the table's other tasks; or a folder of earlier runs, or a table
  tasks: null    # at most this many, drawn by the seed
  points: null   # at most this many of each task's trials, drawn by the seed
  negate: false  # turn every loss upside down, to see how a method bears a misleading history
