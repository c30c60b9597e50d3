summary: Optuna's Parzen estimator picks each point, which is trained to the end.
random_trials: 10  # ended before the model is used
candidates: 24  # scored for each suggestion

searcher:
  _target_: hpobench.methods.tpe.Tpe
  random_trials: ${..random_trials}
  candidates: ${..candidates}
scheduler: {_target_: hpobench.methods.fifo.Fifo}
acts: [model_picks]
needs: []
synchronous: false
