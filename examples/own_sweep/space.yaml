lr:    {type: float, low: 1e-6, high: 0.1, log: true}
beta1: {type: float, low: 0.1, high: 1}
