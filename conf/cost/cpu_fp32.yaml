# Fitted to laptop shapes on AMD EPYC, fp32, threads=1.
# Error on 50 unseen shapes: median 5.6%, 90th percentile 9.8%.
device: cpu
setup:
  layers: 0.0004471
  weights: 2.284e-08
  attention_products: 1.127e-10
step:
  fixed: 0.0003263
  layers: 0.0002626
  logits: 8.221e-10
  activations: 4.362e-08
  products: 6.531e-11
  head_rows: 3.678e-09
  attention_scores: 3.431e-09
  attention_products: 7.605e-11
evaluation:
  weights: 1.906e-07
  logits: 6.098e-09
  activations: 1.16e-08
  head_rows: 4.769e-09
  attention_scores: 1.235e-09
  attention_products: 1.157e-10
checkpoint:
  fixed: 0.0002268
  weights: 3.625e-09
