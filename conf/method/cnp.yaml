summary: A neural process, pre-trained on Gaussian processes; tnp with no transfer.
initial_points: 3  # trials before the model is used
candidates: 2048  # Sobol points scored for each pick; on a table, its rows
pretraining: cpu  # about a minute, once for each dimension; or paper, or a number of steps
width: 64
batch_size: 8  # cuts of a task into context and queries, for each step
inner_steps: 5  # of fine-tuning, and of each turn in meta-training
fine_tuning_rate: 1e-4  # 0 leaves it out
refit_growth: 1.1  # fine-tuning is redone when the results have grown by this factor
under_asha: false  # stop poor trials early
grace_period: 1  # under ASHA: evaluations before the first rung
reduction_factor: 3

searcher:
  _target_: hpobench.methods.transfer.searchers.neural_process
  initial_points: ${..initial_points}
  candidates: ${..candidates}
  pretraining: ${..pretraining}
  width: ${..width}
  batch_size: ${..batch_size}
  inner_steps: ${..inner_steps}
  fine_tuning_rate: ${..fine_tuning_rate}
  refit_growth: ${..refit_growth}
scheduler: {_target_: hpobench.methods.fifo.Fifo}
acts: [model_picks]
needs: []
synchronous: false
