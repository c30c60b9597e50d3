# More and fewer past tasks.
# At the paper's size: every task, 100 trials and 10 seeds.
set:
  task: table
  task.path: logistic
  budget.workers: 1
  budget.time_s: null
  budget.max_trials: 100
  history.source: others
  history.points: 50
vary:
  method: [rgpe, rgpe_taf, tnp]
  history.tasks: [2, 10, 20, 50]
  task.name: all
seeds: 10
out: results/studies/transfer-full-histories
