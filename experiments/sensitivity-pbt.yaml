# Nine settings of PBT with real training: about 2 core-hours. The first is the default.
set: {backend: sim, task: shakespeare, task.device: cpu, space: small, budget: laptop, budget.workers: 4, cost: cpu_fp32}
vary:
  method:
    - pbt
    - {name: pbt, burn_in: 6}
    - {name: pbt, perturbation_interval: 1}
    - {name: pbt, perturbation_interval: 6}
    - {name: pbt, perturbation_factors: [2.0, 0.5]}
    - {name: pbt, quantile: 0.125}
    - {name: pbt, quantile: 0.5}
    - {name: pbt, resample_probability: 0}
    - {name: pbt, resample_probability: 0.5}
seeds: 3
out: results/studies/sensitivity-pbt
