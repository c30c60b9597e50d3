summary: FLAML's blend of global and cost-aware local search, under ASHA. Needs hpobench[rivals].
under_asha: true
grace_period: 1  # evaluations before the first rung
reduction_factor: 3

searcher: {_target_: hpobench.methods.rivals.blend_search.Blend}
acts: [model_picks]
needs: []
synchronous: false
