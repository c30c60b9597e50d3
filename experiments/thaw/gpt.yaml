# thaw with real training, under the conditions of main.yaml, whose methods are its rivals: about 5 core-hours.
set: {backend: sim, task: shakespeare, task.device: cpu, budget: laptop, budget.workers: 4, cost: cpu_fp32}
vary:
  space: [large]
  method:
    - thaw
    - {label: thaw without forks, name: thaw, fork_factor: null}
    - {label: asha with cosine decay, name: asha, task.cosine_steps: 1000}
seeds: 10
out: results/studies/thaw-gpt
