# Trials in parallel on Ray Tune, against the wall clock.
name: ray
threads: auto         # for each trial; an equal share of the cores
gpus_per_trial: auto  # 1 where there are GPUs; 0.25 packs four trials on a card
address: null         # HOST:PORT of a running cluster; otherwise a private Ray is started
storage: null         # a folder that every node sees, for checkpoints; otherwise the run's own
