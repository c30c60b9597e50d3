# A scale model of `paper` for CPUs.
time_s: auto     # from `seconds`, by space; null lifts the limit
trainings: null  # in place of time_s: time for this many full trainings in all
max_trials: null
max_steps: 1000
eval_every: 40
workers: auto

seconds: {small: 60, large: 120}
eval_chars: 8192
model: {n_layer: 2, n_head: 4, n_embd: 64, block_size: 64, batch_size: 16}
ranges:
  n_layer: [1, 4]
  n_head: [1, 6]
  n_embd: [16, 96]
  block_size: [16, 96]
  batch_size: [4, 24]
