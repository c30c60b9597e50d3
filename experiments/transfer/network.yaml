# The three forms of TNP's attention. Each needs a pre-training of its own, so all get a short one.
set:
  task: table
  task.path: tables/svm
  budget.workers: 1
  budget.time_s: null
  budget.max_trials: 20
  history.source: others
  history.tasks: 20
  history.points: 50
  method.pretraining: 1000
vary:
  method:
    - tnp
    - {label: rescaled, name: tnp, attention: rescaled}
    - {label: literal, name: tnp, attention: literal}
  # Every fifth task.
  task.name:
    [abalone, bands, cod-rna, ecoli, kr-vs-k, monk-2, saheart, spambase, twonorm, winequality-red]
seeds: 4
out: results/studies/transfer-network
