# TNP's shape. Each variant needs a pre-training of its own, so all get a short one.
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
    - {label: width 32, name: tnp, width: 32}
    - {label: width 128, name: tnp, width: 128}
    - {label: 5 neighbours, name: tnp, neighbours: 5}
  # Every fifth task.
  task.name:
    [abalone, bands, cod-rna, ecoli, kr-vs-k, monk-2, saheart, spambase, twonorm, winequality-red]
seeds: 1
out: results/studies/transfer-network
