# A GPT gets `paper` with CUDA and `laptop` without. Tables and custom tasks bring their own values.
time_s: auto
trainings: null
max_trials: null
max_steps: auto
eval_every: auto
workers: auto
