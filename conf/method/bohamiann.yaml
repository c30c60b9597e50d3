summary: A Bayesian neural network, sampled by Hamiltonian Monte Carlo.
initial_points: 3  # trials before the model is used
candidates: 2048  # Sobol points scored for each pick; on a table, its rows
step_size: 1e-4
burn_in: 1000  # steps of the first chain; later ones go on from it after a fifth as many
samples: 50
spacing: 20  # steps between samples
refit_growth: 1.05  # the model is refitted when the results have grown by this factor
under_asha: false  # stop poor trials early
grace_period: 1  # under ASHA: evaluations before the first rung
reduction_factor: 3

searcher:
  _target_: hpobench.methods.transfer.searchers.bohamiann
  initial_points: ${..initial_points}
  candidates: ${..candidates}
  step_size: ${..step_size}
  burn_in: ${..burn_in}
  samples: ${..samples}
  spacing: ${..spacing}
  refit_growth: ${..refit_growth}
scheduler: {_target_: hpobench.methods.fifo.Fifo}
acts: [model_picks]
needs: []
synchronous: false
