# As gpt.yaml, in the small space: under one core-hour.
set: {backend: sim, task: shakespeare, task.device: cpu, budget: laptop, budget.workers: 4, cost: cpu_fp32}
vary:
  space: [small]
  method: [thaw]
seeds: 10
out: results/studies/thaw-gpt-small-space
