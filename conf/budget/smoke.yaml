# A few seconds, for tests.
time_s: auto     # from `seconds`, by space; null lifts the limit
trainings: null  # in place of time_s: time for this many full trainings in all
max_trials: null
max_steps: 36
eval_every: 4
workers: auto

seconds: {small: 3, large: 3}
eval_chars: 512
model: {n_layer: 1, n_head: 2, n_embd: 16, block_size: 16, batch_size: 8}
ranges:
  n_layer: [1, 2]
  n_head: [1, 3]
  n_embd: [8, 24]
  block_size: [8, 24]
  batch_size: [2, 8]
