# TNP and its main rivals on svm, on which TNP was tuned.
set:
  task: table
  task.path: tables/svm
  budget.workers: 1
  budget.time_s: null
  budget.max_trials: 50
  history.source: others
  history.tasks: 20
  history.points: 50
vary:
  method: [random, gp, rgpe_taf, tnp]
  task.name: all
seeds: 4
out: results/studies/transfer-svm
