# The settings of sensitivity-bayesopt.yaml on three lcbench tasks, whose rows lie closer together.
set: {backend: sim, task: table, task.path: tables/lcbench}
vary:
  task.name: [adult, higgs, volkert]
  method:
    - {label: ucb kappa=2.576, name: bayesopt, kind: ucb, kappa: 2.576}
    - {label: ucb kappa=0.5, name: bayesopt, kind: ucb, kappa: 0.5}
    - {label: ucb kappa=5, name: bayesopt, kind: ucb, kappa: 5}
    - {label: ei xi=0, name: bayesopt, kind: ei, xi: 0}
    - {label: ei xi=0.01, name: bayesopt, kind: ei, xi: 0.01}
    - {label: ei xi=0.1, name: bayesopt, kind: ei, xi: 0.1}
    - {label: poi xi=0, name: bayesopt, kind: poi, xi: 0}
    - {label: poi xi=0.01, name: bayesopt, kind: poi, xi: 0.01}
    - {label: poi xi=0.1, name: bayesopt, kind: poi, xi: 0.1}
seeds: 30
out: results/studies/sensitivity-bayesopt-lcbench
