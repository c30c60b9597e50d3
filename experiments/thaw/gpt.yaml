# thaw with real training, under the conditions of main.yaml, whose methods are rivals too: about 7 core-hours.
set: {backend: sim, task: shakespeare, task.device: cpu, budget: laptop, budget.workers: 4, cost: cpu_fp32}
vary:
  space: [large]
  method:
    - thaw
    - {label: thaw without forks, name: thaw, fork_factor: null}
    - {label: asha with cosine decay, name: asha, task.cosine_steps: 1000}
    - {label: tpe_asha, name: tpe_asha, reduction_factor: 4}
seeds: 10
out: results/studies/thaw-gpt
