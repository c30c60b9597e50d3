summary: Random draws in brackets, halved at each rung once all have reached it.
grace_period: 1  # the fewest evaluations before a rung
reduction_factor: 3
bracket_size: null  # null is just enough for one trial to reach the end

searcher: {_target_: hpobench.methods.random_search.RandomSearcher}
scheduler:
  _target_: hpobench.methods.hyperband.SuccessiveHalving
  grace_period: ${..grace_period}
  reduction_factor: ${..reduction_factor}
  bracket_size: ${..bracket_size}
acts: [pruned, promoted]
needs: [checkpoints]
synchronous: true
