# thaw and cqr_asha on the tasks of lcbench.yaml, with fewer seeds, since a replay of cqr_asha takes minutes.
set: {backend: sim, task: table, task.path: tables/lcbench}
vary:
  method: [thaw, {label: cqr_asha, name: cqr_asha, reduction_factor: 4}]
  task.name:
    [Australian, adult, blood-transfusion-service-center, connect-4, fabert, jasmine, mfeat-factors,
     segment, volkert]
seeds: 2
out: results/studies/thaw-lcbench-cqr
