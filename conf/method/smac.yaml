summary: A random forest and expected improvement.
initial_points: 3  # trials before the model is used
candidates: 2048  # Sobol points scored for each pick; on a table, its rows
trees: 10
random_every: 2  # one trial in this many is random; null for none
under_asha: false  # stop poor trials early
grace_period: 1  # under ASHA: evaluations before the first rung
reduction_factor: 3

searcher:
  _target_: hpobench.methods.transfer.searchers.smac
  initial_points: ${..initial_points}
  candidates: ${..candidates}
  trees: ${..trees}
  random_every: ${..random_every}
scheduler: {_target_: hpobench.methods.fifo.Fifo}
acts: [model_picks]
needs: []
synchronous: false
