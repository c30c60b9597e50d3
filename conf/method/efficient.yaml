summary: One Gaussian process over the task and its neighbours in a history.
initial_points: 3  # trials before the model is used
candidates: 2048  # Sobol points scored for each pick; on a table, its rows
neighbours: 20  # the nearest past tasks by meta-features; without those, all are used
cross_weight: 0.3  # of the kernel across tasks
under_asha: false  # stop poor trials early
grace_period: 1  # under ASHA: evaluations before the first rung
reduction_factor: 3

searcher:
  _target_: hpobench.methods.transfer.searchers.efficient
  initial_points: ${..initial_points}
  candidates: ${..candidates}
  neighbours: ${..neighbours}
  cross_weight: ${..cross_weight}
scheduler: {_target_: hpobench.methods.fifo.Fifo}
acts: [model_picks]
needs: []
synchronous: false
uses_history: required
