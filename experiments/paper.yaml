# The main comparison at the paper's own size, for a machine with four GPUs. --dry-run shows its cost.
# Its reference line is the default configuration:
#   hpobench train -m task=shakespeare budget=paper 'seed=range(0,10)' out=results/studies/paper-default
set: {backend: ray, task: shakespeare, budget: paper, budget.workers: 4}
vary:
  space: [small, large]
  method: [random, bayesopt, bayesopt_asha, asha, bohb, pbt]
seeds: 10
out: results/studies/paper
