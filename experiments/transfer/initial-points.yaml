# More and fewer initial points.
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
  method: [gp, rgpe_taf, tnp]
  method.initial_points: [1, 3, 5, 10]
  # Every fifth task.
  task.name:
    [appendicitis, blogger, cnae-9, dresses-sales, habermans-survival, hepatitis, leaf,
     molecular-promotor-gene, page-blocks, plant-species-leaves-shape, robot-failure-lp5, spambase,
     statlog-vehicle-silhouettes, thyroid-sick-euthyroid, volcanoes-d1, wine, breast-cancer, soybean,
     analcatdata_dmft, irish]
seeds: 4
out: results/studies/transfer-initial-points
