# Three books as the history for Tiny Shakespeare, on recorded curves.
set:
  task: table
  task.path: gpt-large
  task.name: shakespeare
  budget.workers: 1
  budget.time_s: null
  budget.max_trials: 30
  history.source: others
  history.points: 50
vary:
  method: [random, gp, rgpe_taf, tnp]
seeds: 20
out: results/studies/transfer-gpt
