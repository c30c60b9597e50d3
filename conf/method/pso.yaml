summary: A swarm of particles, each drawn to its own best point and to the swarm's.
swarm_size: 10
inertia: 0.7298  # the share of its velocity that a particle keeps
cognitive: 1.4962  # the pull of its own best point
social: 1.4962  # the pull of the swarm's

searcher:
  _target_: hpobench.methods.pso.ParticleSwarm
  swarm_size: ${..swarm_size}
  inertia: ${..inertia}
  cognitive: ${..cognitive}
  social: ${..social}
scheduler: {_target_: hpobench.methods.fifo.Fifo}
acts: [model_picks]
needs: []
synchronous: false
