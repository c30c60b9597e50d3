# thaw and its rivals on recorded GPT curves, where it can't fork.
set: {backend: sim, task: table, task.name: shakespeare}
vary:
  task.path: [gpt-small, gpt-large]
  method:
    - thaw
    - {label: no cost model, name: thaw, weigh_cost: false}
    - random
    - {label: asha, name: asha, reduction_factor: 4}
    - {label: bohb, name: bohb, random_fraction: 0.1}
    - {label: bayesopt_asha, name: bayesopt_asha, reduction_factor: 4}
    - {label: tpe_asha, name: tpe_asha, reduction_factor: 4}
    - blendsearch
seeds: 20
out: results/studies/thaw-gpt-tables
