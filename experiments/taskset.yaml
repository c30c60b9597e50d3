# The paper's methods on every task of taskset. PBT can't run on a table.
set: {backend: sim, task: table, task.path: tables/taskset}
vary:
  method: [random, bayesopt, bayesopt_asha, asha, bohb]
  task.name: all
seeds: 10
out: results/studies/taskset
