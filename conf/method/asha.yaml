summary: Random draws, stopped early by asynchronous successive halving.
grace_period: 1  # evaluations before the first rung
reduction_factor: 3

searcher: {_target_: hpobench.methods.random_search.RandomSearcher}
scheduler:
  _target_: hpobench.methods.asha.Asha
  grace_period: ${..grace_period}
  reduction_factor: ${..reduction_factor}
acts: [pruned, promoted]
needs: []
synchronous: false
