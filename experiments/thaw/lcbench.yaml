# thaw and its rivals on the half of lcbench on which none of them was tuned.
set: {backend: sim, task: table, task.path: tables/lcbench}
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
    [Australian, adult, blood-transfusion-service-center, connect-4, fabert, jasmine, mfeat-factors,
     segment, volkert]
seeds: 6
out: results/studies/thaw-lcbench
