# thaw and its closest rival on Ray, where thinking and checkpoints are on the clock. It needs two idle cores.
set: {backend: ray, task: shakespeare, task.device: cpu, space: large, budget: laptop, budget.workers: 2, backend.threads: 1}
vary:
  method: [thaw, bayesopt_asha]
seeds: 4
out: results/studies/thaw-live
