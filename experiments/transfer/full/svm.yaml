# TNP and its main rivals on svm, on which TNP was tuned.
# At the paper's size: every task, 100 trials and 10 seeds.
set:
  task: table
  task.path: tables/svm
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
out: results/studies/transfer-full-svm
