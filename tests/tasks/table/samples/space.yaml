kernel: {type: choice, values: [rbf, poly]}
lr: {type: float, low: 1e-6, high: 0.1, log: true}
units: {type: int, low: 16, high: 2048}
degree: {type: int, low: 2, high: 5, when: {kernel: poly}}
shuffle: {type: choice, values: [true, false]}
