defaults: [cnp, _self_]

summary: A neural process that transfers parameters, observations and initial points from a history.
transfer_parameters: true
transfer_observations: true
transfer_initial_points: true
similarity: learned  # or meta_features
neighbours: 2  # of each result in each past task, for the learned similarity
attention: additive  # or rescaled, or literal, as the paper prints it
meta_iterations: 60  # turns of meta-training; at most 6 for each past task
learning_rate: 3e-3  # within a turn
meta_rate: 1.0  # the share of a turn's change that is kept; it falls to 0
design_steps: 20  # of gradient ascent on the initial points; none on a table

searcher:
  transfer_parameters: ${..transfer_parameters}
  transfer_observations: ${..transfer_observations}
  transfer_initial_points: ${..transfer_initial_points}
  similarity: ${..similarity}
  neighbours: ${..neighbours}
  attention: ${..attention}
  meta_iterations: ${..meta_iterations}
  learning_rate: ${..learning_rate}
  meta_rate: ${..meta_rate}
  design_steps: ${..design_steps}
uses_history: required
