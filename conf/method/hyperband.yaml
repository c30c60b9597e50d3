summary: Successive halving in brackets that range from harsh to no stopping at all.
grace_period: 1  # the fewest evaluations before a rung
reduction_factor: 3

searcher: {_target_: hpobench.methods.random_search.RandomSearcher}
scheduler:
  _target_: hpobench.methods.hyperband.Hyperband
  grace_period: ${..grace_period}
  reduction_factor: ${..reduction_factor}
acts: [pruned, promoted]
needs: [checkpoints]
synchronous: true
