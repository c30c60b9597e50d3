# The same history, with real training on Tiny Shakespeare.
set:
  task: shakespeare
  space: large
  budget: laptop
  backend: sim
  budget.workers: 1
  budget.time_s: null
  budget.max_trials: 10
  history.source: gpt-large
vary:
  method: [gp, tnp]
seeds: 1
out: results/studies/transfer-gpt-trained
