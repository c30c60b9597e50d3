# TNP and its main rivals on deepar, which judges.
set:
  task: table
  task.path: tables/deepar
  budget.workers: 1
  budget.time_s: null
  budget.max_trials: 30
  history.source: others
  history.tasks: 20
  history.points: 50
vary:
  method: [random, gp, rgpe_taf, tnp]
  task.name: all
seeds: 10
out: results/studies/transfer-deepar
