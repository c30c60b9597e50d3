# hpobench's own methods on the shipped meta-dataset, on the virtual clock. The loss is validation error.
set: {backend: sim, task: table, task.path: results/meta, budget.trainings: 10}
vary:
  method: [random, sha, asha, tpe]
  task.name: all
seeds: 10
out: results/runs/meta-replay
