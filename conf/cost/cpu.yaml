device: cpu
step: {fixed: 0.001, activations: 4e-8}
evaluation: {activations: 1e-8}
checkpoint: {fixed: 0.001}
