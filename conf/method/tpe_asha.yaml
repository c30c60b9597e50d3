summary: Optuna's Parzen estimator picks each point, and ASHA stops the poor ones early.
random_trials: 10  # ended before the model is used
candidates: 24  # scored for each suggestion
grace_period: 1  # evaluations before the first rung
reduction_factor: 3

searcher:
  _target_: hpobench.methods.tpe.Tpe
  random_trials: ${..random_trials}
  candidates: ${..candidates}
scheduler:
  _target_: hpobench.methods.asha.Asha
  grace_period: ${..grace_period}
  reduction_factor: ${..reduction_factor}
acts: [pruned, promoted, model_picks]
needs: []
synchronous: false
