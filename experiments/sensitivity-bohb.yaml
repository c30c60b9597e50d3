# Nine settings of BOHB on both GPT tables. The first is the default, which speed-ups are measured against.
set: {backend: sim, task: table, task.name: shakespeare}
vary:
  task.path: [gpt-small, gpt-large]
  method:
    - bohb
    - {name: bohb, bandwidth_factor: 1}
    - {name: bohb, num_samples: 16}
    - {name: bohb, random_fraction: 0.1}
    - {name: bohb, random_fraction: 0.6}
    - {name: bohb, reduction_factor: 2}
    - {name: bohb, reduction_factor: 4}
    - {name: bohb, top_n_percent: 5}
    - {name: bohb, top_n_percent: 30}
seeds: 30
out: results/studies/sensitivity-bohb
