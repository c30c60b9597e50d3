summary: Hyperband, with new trials picked by a density model of the best so far.
bandwidth_factor: 3  # widens the good density when candidates are drawn
num_samples: 64  # candidates for each pick
random_fraction: 0.3333
top_n_percent: 15  # of a rung's trials count as good
grace_period: 1  # the fewest evaluations before a rung
reduction_factor: 3

searcher:
  _target_: hpobench.methods.bohb.BohbSearcher
  bandwidth_factor: ${..bandwidth_factor}
  num_samples: ${..num_samples}
  random_fraction: ${..random_fraction}
  top_n_percent: ${..top_n_percent}
scheduler:
  _target_: hpobench.methods.bohb.BohbScheduler
  grace_period: ${..grace_period}
  reduction_factor: ${..reduction_factor}
acts: [pruned, promoted, model_picks]
needs: [checkpoints]
synchronous: true
