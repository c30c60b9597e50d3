# thaw with real training, under the conditions of main.yaml, whose methods are its rivals: about 2 core-hours.
set: {backend: sim, task: shakespeare, task.device: cpu, budget: laptop, budget.workers: 4, cost: cpu_fp32}
vary:
  space: [large]
  method: [thaw]
seeds: 10
out: results/studies/thaw-gpt
