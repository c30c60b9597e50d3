defaults: [rgpe_li, _self_]

summary: rgpe with the transfer acquisition function, from learned initial points.

searcher:
  ensemble: taf
