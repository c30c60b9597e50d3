# The other baselines, under the conditions of deepar.yaml.
set:
  task: table
  task.path: tables/deepar
  budget.workers: 1
  budget.time_s: null
  budget.max_trials: 30
  history.source: others
  history.tasks: 20
  history.points: 50
vary:
  method: [gp_li, rgpe, rgpe_li, mtgp, efficient, smac, cnp, dngo, bohamiann]
  task.name: all
seeds: 6
out: results/studies/transfer-deepar-baselines
