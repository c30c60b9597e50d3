summary: Probes briefly, pauses, and resumes whatever a model of whole curves expects most from.
random_trials: 14  # started before the model is used
probe_share: 0.3  # of all evaluations, past which new trials are held back
most_paused: 48  # each has a checkpoint on disk; the least promising of any more is pruned
keep_leader: true  # never pause the trial that is expected to end best
weigh_cost: true  # false counts evaluations, not seconds
use_rows: true  # on a table, choose among its rows; false proposes points, which move to the nearest row
fork_factor: 0.2  # of the leader's learning rate, in its forks; null makes none
learning_rates: [lr, learning_rate]  # the hyperparameters that a fork lowers

searcher: {_target_: hpobench.methods.thaw.scheduler.ThawSearcher}
scheduler:
  _target_: hpobench.methods.thaw.scheduler.Thaw
  random_trials: ${..random_trials}
  probe_share: ${..probe_share}
  most_paused: ${..most_paused}
  keep_leader: ${..keep_leader}
  weigh_cost: ${..weigh_cost}
  use_rows: ${..use_rows}
  fork_factor: ${..fork_factor}
  learning_rates: ${..learning_rates}
acts: [pruned, promoted, model_picks]
may_act: [exploits]  # a fork counts as one
needs: [checkpoints]
synchronous: false
uses_history: optional
