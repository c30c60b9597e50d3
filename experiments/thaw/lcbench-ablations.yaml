# thaw without each of its parts, on the half of lcbench on which it was tuned.
set: {backend: sim, task: table, task.path: tables/lcbench}
vary:
  method:
    - thaw
    - {label: leader may pause, name: thaw, keep_leader: false}
    - {label: no limit on probes, name: thaw, probe_share: 1}
  task.name:
    [APSFailure, KDDCup09_appetency, albert, christine, credit-g, higgs, kc1, numerai28.6, sylvine]
seeds: 10
out: results/studies/thaw-lcbench-ablations
