# Nine settings of ASHA on both GPT tables. The first is the default, which speed-ups are measured against.
set: {method: asha, backend: sim, task: table, task.name: shakespeare}
vary:
  task.path: [gpt-small, gpt-large]
  method.grace_period: [1, 2, 4]
  method.reduction_factor: [3, 2, 4]
seeds: 30
out: results/studies/sensitivity-asha
