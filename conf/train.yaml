defaults:
  - task: shakespeare
  - budget: auto
  - cost: cpu
  - _self_

seed: 0
out: null            # a new folder under results/runs
keep_weights: false  # save the best weights as weights.pt
params: {}           # as in params.lr=3e-4; a GPT takes the rest from task.model
schedule: null       # a schedule.json, as PBT exports it, in place of params
backend:
  name: direct
  threads: 1         # or auto, for every core; that pays only for large models on an idle machine
