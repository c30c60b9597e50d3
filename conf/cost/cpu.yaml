# Fitted to laptop shapes on AMD EPYC, bf16, threads=1.
# Error on 30 unseen shapes: median 6.0%, 90th percentile 12.8%.
device: cpu
step:
  fixed: 0.000218
  layers: 0.0003117
  rows: 3.24e-08
  activations: 1.766e-08
  products: 1.452e-11
  attention_scores: 1.691e-09
evaluation:
  fixed: 0.002228
  layers: 0.0001368
  weights: 4.163e-08
  activations: 4.896e-09
  head_rows: 4.117e-09
  attention_scores: 5.529e-10
checkpoint:
  fixed: 3.285e-05
  layers: 2.594e-06
  weights: 1.103e-09
