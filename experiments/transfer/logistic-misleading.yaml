# A history whose losses are negated.
set:
  task: table
  task.path: logistic
  budget.workers: 1
  budget.time_s: null
  budget.max_trials: 30
  history.source: others
  history.tasks: 20
  history.points: 50
  history.negate: true
vary:
  method: [random, rgpe_taf, tnp]
  # Every fifth task.
  task.name:
    [appendicitis, blogger, cnae-9, dresses-sales, habermans-survival, hepatitis, leaf,
     molecular-promotor-gene, page-blocks, plant-species-leaves-shape, robot-failure-lp5, spambase,
     statlog-vehicle-silhouettes, thyroid-sick-euthyroid, volcanoes-d1, wine, breast-cancer, soybean,
     analcatdata_dmft, irish]
seeds: 4
out: results/studies/transfer-logistic-misleading
