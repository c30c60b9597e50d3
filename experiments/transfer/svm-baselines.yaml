# The other baselines, under the conditions of svm.yaml.
set:
  task: table
  task.path: tables/svm
  budget.workers: 1
  budget.time_s: null
  budget.max_trials: 50
  history.source: others
  history.tasks: 20
  history.points: 50
vary:
  method: [gp_li, rgpe, rgpe_li, mtgp, efficient, smac, cnp, dngo, bohamiann]
  # Every fifth task.
  task.name:
    [abalone, bands, cod-rna, ecoli, kr-vs-k, monk-2, saheart, spambase, twonorm, winequality-red]
seeds: 4
out: results/studies/transfer-svm-baselines
