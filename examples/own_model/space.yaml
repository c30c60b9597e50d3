lr:         {type: float, low: 1e-5, high: 1, log: true}
batch_size: {type: int, low: 32, high: 256, log: true}
# A checkpoint fits only the same width and optimiser, so PBT must leave these alone.
width:      {type: int, low: 8, high: 256, log: true, mutable: false}
optimiser:  {type: choice, values: [sgd, adam], mutable: false}
momentum:   {type: float, low: 0, high: 0.99, when: {optimiser: sgd}}
