# The settings of sensitivity-asha.yaml on three lcbench tasks, whose rows lie closer together.
set: {method: asha, backend: sim, task: table, task.path: tables/lcbench}
vary:
  task.name: [adult, higgs, volkert]
  method.grace_period: [1, 2, 4]
  method.reduction_factor: [3, 2, 4]
seeds: 30
out: results/studies/sensitivity-asha-lcbench
