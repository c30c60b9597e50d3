# thaw and cqr_asha on the tasks of taskset.yaml, with fewer seeds, since a replay of cqr_asha takes minutes.
set: {backend: sim, task: table, task.path: tables/taskset}
vary:
  method: [thaw, {label: cqr_asha, name: cqr_asha, reduction_factor: 4}]
  task.name:
    [patch128_LSTM128_embed128_bs64, patch32_IRNN64_relu_last_bs128, patch32_VRNN64_relu_avg_bs128]
seeds: 2
out: results/studies/thaw-taskset-cqr
