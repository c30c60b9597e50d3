# The main comparison replayed from the recorded GPT tables, which afford more seeds. PBT can't run on a table.
set: {backend: sim, task: table, task.name: shakespeare}
vary:
  task.path: [gpt-small, gpt-large]
  method: [random, bayesopt, bayesopt_asha, asha, bohb]
seeds: 30
out: results/studies/gpt-tables
