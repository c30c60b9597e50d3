# The paper's main comparison with real training, on the laptop scale model: about 12 core-hours.
# Its reference line is the default configuration:
#   hpobench train -m task=shakespeare budget=laptop task.device=cpu backend.threads=1 'seed=range(0,10)' out=results/studies/default
set: {backend: sim, task: shakespeare, task.device: cpu, budget: laptop, budget.workers: 4, cost: cpu_fp32}
vary:
  space: [small, large]
  method: [random, bayesopt, bayesopt_asha, asha, bohb, pbt]
seeds: 10
out: results/studies/main
