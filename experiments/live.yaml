# The same short searches on Ray and on the virtual clock. It needs two idle cores.
set: {task: shakespeare, task.device: cpu, space: large, budget: laptop, budget.workers: 2, budget.time_s: 20, backend.threads: 1}
vary:
  backend: [ray, sim]
  method: [asha, pbt]
seeds: 5
out: results/studies/live
