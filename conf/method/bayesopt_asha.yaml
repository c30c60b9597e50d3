summary: A Gaussian process picks each point, and ASHA stops the poor ones early.
kind: ucb  # ucb, ei or poi
kappa: 2.576  # ucb: the weight of uncertainty
xi: 0.01  # ei and poi: the least improvement that counts
random_trials: 10  # started before the model is used
grace_period: 1  # evaluations before the first rung
reduction_factor: 3

searcher:
  _target_: hpobench.methods.bayesopt.BayesOpt
  kind: ${..kind}
  kappa: ${..kappa}
  xi: ${..xi}
  random_trials: ${..random_trials}
scheduler:
  _target_: hpobench.methods.asha.Asha
  grace_period: ${..grace_period}
  reduction_factor: ${..reduction_factor}
acts: [pruned, promoted, model_picks]
needs: []
synchronous: false
