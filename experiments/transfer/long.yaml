# How many trials a Gaussian process needs to match TNP.
set:
  task: table
  budget.workers: 1
  budget.time_s: null
  budget.max_trials: 100
vary:
  method: [gp]
  task.path: [tables/deepar, logistic]
  task.name: all
seeds: 1
out: results/studies/transfer-long
