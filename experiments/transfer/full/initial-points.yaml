# More and fewer initial points.
# At the paper's size: every task, 100 trials and 10 seeds.
set:
  task: table
  task.path: logistic
  budget.workers: 1
  budget.time_s: null
  budget.max_trials: 100
  history.source: others
  history.tasks: 20
  history.points: 50
vary:
  method: [gp, rgpe_taf, tnp]
  method.initial_points: [1, 3, 5, 10]
  task.name: all
seeds: 10
out: results/studies/transfer-full-initial-points
