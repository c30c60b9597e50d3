# TNP without each kind of transfer, with parameters alone, and with a similarity from meta-features.
set:
  task: table
  task.path: logistic
  budget.workers: 1
  budget.time_s: null
  budget.max_trials: 20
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
  # Every fifth task.
  task.name:
    [appendicitis, blogger, cnae-9, dresses-sales, habermans-survival, hepatitis, leaf,
     molecular-promotor-gene, page-blocks, plant-species-leaves-shape, robot-failure-lp5, spambase,
     statlog-vehicle-silhouettes, thyroid-sick-euthyroid, volcanoes-d1, wine, breast-cancer, soybean,
     analcatdata_dmft, irish]
seeds: 5
out: results/studies/transfer-ablations
