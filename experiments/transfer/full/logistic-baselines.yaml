# The other baselines, under the conditions of logistic.yaml.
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
  method: [gp_li, rgpe, rgpe_li, mtgp, efficient, smac, cnp, dngo, bohamiann]
  task.name: all
seeds: 10
out: results/studies/transfer-full-logistic-baselines
