summary: One Gaussian process over the history and the task, which learns how tasks correlate.
initial_points: 3  # trials before the model is used
candidates: 2048  # Sobol points scored for each pick; on a table, its rows
refit_growth: 1.05  # the model is refitted when the results have grown by this factor
under_asha: false  # stop poor trials early
grace_period: 1  # under ASHA: evaluations before the first rung
reduction_factor: 3

searcher:
  _target_: hpobench.methods.transfer.searchers.mtgp
  initial_points: ${..initial_points}
  candidates: ${..candidates}
  refit_growth: ${..refit_growth}
scheduler: {_target_: hpobench.methods.fifo.Fifo}
acts: [model_picks]
needs: []
synchronous: false
uses_history: required
