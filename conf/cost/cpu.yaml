# Fitted to laptop shapes on AMD EPYC, bf16, threads=1.
# Error on 80 unseen shapes: median 6.3%, 90th percentile 13.5%.
device: cpu
step:
  fixed: 0.0001734
  layers: 0.0003027
  weights: 3.154e-10
  logits: 4.1e-10
  rows: 9.356e-08
  activations: 1.06e-08
  products: 1.849e-11
  head_rows: 1.806e-08
  attention_scores: 1.59e-09
evaluation:
  weights: 4.932e-08
  logits: 3.549e-09
  rows: 2.912e-08
  activations: 3.459e-09
  head_rows: 9.997e-09
  attention_scores: 5.207e-10
checkpoint:
  fixed: 3.184e-05
  layers: 1.16e-06
  weights: 1.046e-09
