# TNP and its main rivals on deepar, which judges.
# At the paper's size: every task, 100 trials and 10 seeds.
set:
  task: table
  task.path: tables/deepar
  budget.workers: 1
  budget.time_s: null
  budget.max_trials: 100
  history.source: others
  history.tasks: 20
  history.points: 50
vary:
  method: [random, gp, rgpe_taf, tnp]
  task.name: all
seeds: 10
out: results/studies/transfer-full-deepar
