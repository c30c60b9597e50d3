summary: Bayesian linear regression on a small network's features.
initial_points: 3  # trials before the model is used
candidates: 2048  # Sobol points scored for each pick; on a table, its rows
epochs: 500  # of the first fit; later ones go on from it for a fifth as many
chain: 200  # MCMC steps, after half as many of burn-in
refit_growth: 1.05  # the model is refitted when the results have grown by this factor
under_asha: false  # stop poor trials early
grace_period: 1  # under ASHA: evaluations before the first rung
reduction_factor: 3

searcher:
  _target_: hpobench.methods.transfer.searchers.dngo
  initial_points: ${..initial_points}
  candidates: ${..candidates}
  epochs: ${..epochs}
  chain: ${..chain}
  refit_growth: ${..refit_growth}
scheduler: {_target_: hpobench.methods.fifo.Fifo}
acts: [model_picks]
needs: []
synchronous: false
