# TNP's own settings, one at a time, on the table that it was tuned on.
set:
  task: table
  task.path: tables/svm
  budget.workers: 1
  budget.time_s: null
  budget.max_trials: 20
  history.source: others
  history.tasks: 20
  history.points: 50
vary:
  method:
    - tnp
    - {label: batch 4, name: tnp, batch_size: 4}
    - {label: batch 16, name: tnp, batch_size: 16}
    - {label: rate 1e-4, name: tnp, learning_rate: 1e-4}
    - {label: rate 1e-2, name: tnp, learning_rate: 1e-2}
    - {label: meta rate 0.01, name: tnp, meta_rate: 0.01}
    - {label: meta rate 0.3, name: tnp, meta_rate: 0.3}
    - {label: 10 inner steps, name: tnp, inner_steps: 10}
    - {label: no fine-tuning, name: tnp, fine_tuning_rate: 0}
    - {label: fine-tuning 1e-3, name: tnp, fine_tuning_rate: 1e-3}
  # Every fifth task.
  task.name:
    [abalone, bands, cod-rna, ecoli, kr-vs-k, monk-2, saheart, spambase, twonorm, winequality-red]
seeds: 4
out: results/studies/transfer-sensitivity
