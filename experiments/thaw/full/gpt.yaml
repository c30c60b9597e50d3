# thaw and its rivals with real training, under the conditions of main.yaml: about 16 core-hours.
set: {backend: sim, task: shakespeare, task.device: cpu, budget: laptop, budget.workers: 4, cost: cpu_fp32}
vary:
  space: [large, small]
  method:
    - thaw
    - {label: thaw without forks, name: thaw, fork_factor: null}
    - {label: asha with cosine decay, name: asha, reduction_factor: 4, task.cosine_steps: 1000}
    - {label: asha, name: asha, reduction_factor: 4}
    - {label: bohb, name: bohb, random_fraction: 0.1}
    - {label: bayesopt_asha, name: bayesopt_asha, reduction_factor: 4}
    - {label: tpe_asha, name: tpe_asha, reduction_factor: 4}
    - pbt
seeds: 10
out: results/studies/thaw-full-gpt
