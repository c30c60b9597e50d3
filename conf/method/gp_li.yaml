defaults: [gp, _self_]

summary: gp, from initial points learned on a history.
design_steps: 200  # of gradient ascent on the initial points; none on a table

searcher:
  design_steps: ${..design_steps}
uses_history: required
