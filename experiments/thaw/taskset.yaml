# thaw and its rivals on the half of taskset on which none of them was tuned.
set: {backend: sim, task: table, task.path: tables/taskset}
vary:
  method:
    - thaw
    - {label: thaw with history, name: thaw, history.source: others, history.points: 200}
    - {label: thaw by nearest row, name: thaw, use_rows: false}
    - random
    - {label: asha, name: asha, reduction_factor: 4}
    - {label: bohb, name: bohb, random_fraction: 0.1}
    - {label: bayesopt_asha, name: bayesopt_asha, reduction_factor: 4}
    - {label: tpe_asha, name: tpe_asha, reduction_factor: 4}
    - blendsearch
  task.name:
    [patch128_LSTM128_embed128_bs64, patch32_IRNN64_relu_last_bs128, patch32_VRNN64_relu_avg_bs128]
seeds: 10
out: results/studies/thaw-taskset
