summary: Optuna's CMA-ES moves a Gaussian towards the best trials of each generation.
population: null  # trials in a generation; null is 4 + 3 ln(dimensions)

searcher:
  _target_: hpobench.methods.cma_es.CmaEs
  population: ${..population}
scheduler: {_target_: hpobench.methods.fifo.Fifo}
acts: [model_picks]
needs: []
synchronous: false
