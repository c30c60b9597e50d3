# The same short searches on Ray and on the virtual clock. It needs two idle cores.
set: {task: shakespeare, task.device: cpu, space: small, budget: laptop, budget.workers: 2, budget.time_s: 30, backend.threads: 1}
vary:
  backend: [ray, sim]
  method: [random, asha, bohb, pbt]
seeds: 5
out: results/studies/live
