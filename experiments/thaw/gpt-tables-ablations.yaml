# thaw without each of its parts, on recorded GPT curves.
set: {backend: sim, task: table, task.name: shakespeare}
vary:
  task.path: [gpt-small, gpt-large]
  method:
    - thaw
    - {label: leader may pause, name: thaw, keep_leader: false}
    - {label: no limit on probes, name: thaw, probe_share: 1}
seeds: 20
out: results/studies/thaw-gpt-tables-ablations
