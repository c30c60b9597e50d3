# The sizes of Haughey and Leith's study, for GPUs.
time_s: auto     # from `seconds`, by space; null lifts the limit
trainings: null  # in place of time_s: time for this many full trainings in all
max_trials: null
max_steps: 10000
eval_every: 250
workers: auto

seconds: {small: 2400, large: 4800}
eval_chars: null  # all of them
model: {n_layer: 4, n_head: 4, n_embd: 256, block_size: 256, batch_size: 64}
ranges:
  n_layer: [1, 6]
  n_head: [1, 6]
  n_embd: [64, 384]
  block_size: [64, 384]
  batch_size: [16, 96]
