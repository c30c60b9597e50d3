# AdamW's five settings.
lr:           {type: float, low: 1e-6, high: 0.1, log: true}
beta1:        {type: float, low: 0.1, high: 0.999}
beta2:        {type: float, low: 0.1, high: 0.9999}
weight_decay: {type: float, low: 1e-8, high: 0.01, log: true}
eps:          {type: float, low: 1e-10, high: 1e-3, log: true}
