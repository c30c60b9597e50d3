# Fitted to laptop shapes on AMD EPYC, bf16, threads=1.
# Error on 60 unseen shapes: median 4.9%, 90th percentile 12.5%.
device: cpu
setup:
  fixed: 0.01195
  logits: 7.654e-08
  rows: 6.834e-07
  head_rows: 2.473e-07
  attention_scores: 1.51e-09
step:
  fixed: 9.427e-05
  layers: 0.0003308
  weights: 4.621e-09
  logits: 2.131e-09
  rows: 1.979e-07
  activations: 2.378e-08
  products: 8.938e-12
  head_rows: 7.757e-08
  attention_scores: 1.207e-09
  attention_products: 3.352e-11
evaluation:
  weights: 5.462e-08
  logits: 5.532e-09
  rows: 2.846e-08
  activations: 5.584e-09
  head_rows: 1.596e-08
  attention_scores: 6.985e-10
  attention_products: 8.782e-12
checkpoint:
  fixed: 0.0002483
  weights: 2.24e-09
