# TNP without each kind of transfer, with parameters alone, and with a similarity from meta-features.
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
  method:
    - tnp
    - {label: no parameters, name: tnp, transfer_parameters: false}
    - {label: no observations, name: tnp, transfer_observations: false}
    - {label: no initial points, name: tnp, transfer_initial_points: false}
    - {label: parameters only, name: tnp, transfer_observations: false, transfer_initial_points: false}
    - cnp
    - {label: meta-features, name: tnp, similarity: meta_features}
  task.name: all
seeds: 10
out: results/studies/transfer-full-ablations
