# The paper's methods on every task of lcbench. PBT can't run on a table.
set: {backend: sim, task: table, task.path: tables/lcbench}
vary:
  method: [random, bayesopt, bayesopt_asha, asha, bohb]
  task.name: all
seeds: 10
out: results/studies/lcbench
