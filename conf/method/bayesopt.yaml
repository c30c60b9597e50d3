summary: A Gaussian process picks each point, which is trained to the end.
kind: ucb  # ucb, ei or poi
kappa: 2.576  # ucb: the weight of uncertainty
xi: 0.01  # ei and poi: the least improvement that counts
random_trials: 10  # started before the model is used

searcher:
  _target_: hpobench.methods.bayesopt.BayesOpt
  kind: ${..kind}
  kappa: ${..kappa}
  xi: ${..xi}
  random_trials: ${..random_trials}
scheduler: {_target_: hpobench.methods.fifo.Fifo}
acts: [model_picks]
needs: []
synchronous: false
