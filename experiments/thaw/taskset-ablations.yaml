# thaw without each of its parts, on the half of taskset on which it was tuned.
set: {backend: sim, task: table, task.path: tables/taskset}
vary:
  method:
    - thaw
    - {label: leader may pause, name: thaw, keep_leader: false}
    - {label: no limit on probes, name: thaw, probe_share: 1}
  task.name:
    [patch128_LSTM128_avg_bs64, patch32_GRU64_avg_bs128, patch32_LSTM128_bs128]
seeds: 10
out: results/studies/thaw-taskset-ablations
