# TNP's shape. Each variant needs a pre-training of its own, so all get a short one.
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
  method.pretraining: 1000
vary:
  method:
    - tnp
    - {label: rescaled, name: tnp, attention: rescaled}
    - {label: literal, name: tnp, attention: literal}
    - {label: width 32, name: tnp, width: 32}
    - {label: width 128, name: tnp, width: 128}
    - {label: 5 neighbours, name: tnp, neighbours: 5}
  task.name: all
seeds: 10
out: results/studies/transfer-full-network
