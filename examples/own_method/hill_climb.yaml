summary: Small steps from the best point so far, stopping trials that fall far behind.
random_trials: 5
step: 0.1    # in the unit cube
margin: 0.2  # in units of the loss

searcher:
  _target_: examples/own_method/hill_climb.py:HillClimb
  random_trials: ${..random_trials}
  step: ${..step}
scheduler:
  _target_: examples/own_method/hill_climb.py:FarBehind
  margin: ${..margin}
acts: [pruned, model_picks]
