summary: Ray Tune's own Optuna searcher under its median stopping rule, both unchanged.
searcher: {_target_: ray.tune.search.optuna.OptunaSearch}
scheduler:
  _target_: ray.tune.schedulers.MedianStoppingRule
  time_attr: training_iteration
  grace_period: 2
acts: [pruned, model_picks]
