# A history whose losses are negated.
set:
  task: table
  task.path: tables/deepar
  budget.workers: 1
  budget.time_s: null
  budget.max_trials: 30
  history.source: others
  history.tasks: 20
  history.points: 50
  history.negate: true
vary:
  method: [random, rgpe_taf, tnp]
  task.name: all
seeds: 6
out: results/studies/transfer-deepar-misleading
