summary: A population trains together; its worst members copy and mutate its best.
population: 8
burn_in: 0  # evaluations before a member is first ranked
perturbation_interval: 3  # evaluations between its rankings
perturbation_factors: [1.2, 0.8]
quantile: 0.25  # the share that copies, and the share that is copied
resample_probability: 0.25  # of a fresh draw in place of a factor

searcher: {_target_: hpobench.methods.random_search.RandomSearcher}
scheduler:
  _target_: hpobench.methods.pbt.Pbt
  population: ${..population}
  burn_in: ${..burn_in}
  perturbation_interval: ${..perturbation_interval}
  perturbation_factors: ${..perturbation_factors}
  quantile: ${..quantile}
  resample_probability: ${..resample_probability}
acts: [exploits]
needs: [checkpoints, mutation]
synchronous: false
