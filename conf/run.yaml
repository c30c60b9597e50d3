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
