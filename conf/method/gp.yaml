summary: A Gaussian process and expected improvement; TNP's baseline.
initial_points: 3  # trials before the model is used
candidates: 2048  # Sobol points scored for each pick; on a table, its rows
inference: map  # or mcmc, as in the paper
refit_growth: 1.05  # the model is refitted when the results have grown by this factor
under_asha: false  # stop poor trials early
grace_period: 1  # under ASHA: evaluations before the first rung
reduction_factor: 3

searcher:
  _target_: hpobench.methods.transfer.searchers.gp
  initial_points: ${..initial_points}
  candidates: ${..candidates}
  inference: ${..inference}
  refit_growth: ${..refit_growth}
scheduler: {_target_: hpobench.methods.fifo.Fifo}
acts: [model_picks]
needs: []
synchronous: false
