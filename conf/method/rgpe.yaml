defaults: [gp, _self_]

summary: An ensemble of the history's Gaussian processes, weighted by how well they rank.
samples: 256  # from which the models' weights are counted

searcher:
  ensemble: rgpe
  samples: ${..samples}
uses_history: required
