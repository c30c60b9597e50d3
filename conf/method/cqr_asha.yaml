summary: Syne Tune's conformal quantile regression picks each point, under ASHA. Needs hpobench[rivals].
random_trials: 5  # with a result, before the model is used; 5 is also the least
refit_every: 1  # trials
trees: 100  # for each quantile
under_asha: true
grace_period: 1  # evaluations before the first rung
reduction_factor: 3

searcher:
  _target_: hpobench.methods.rivals.cqr.Cqr
  random_trials: ${..random_trials}
  refit_every: ${..refit_every}
  trees: ${..trees}
acts: [model_picks]
needs: []
synchronous: false
