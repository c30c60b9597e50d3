summary: The points of a grid in shuffled order, each trained to the end.
points: null  # on each numeric axis; null is 3, then 5, 9, ... while the budget lasts

searcher:
  _target_: hpobench.methods.grid.GridSearcher
  points: ${..points}
scheduler: {_target_: hpobench.methods.fifo.Fifo}
acts: []
needs: []
synchronous: false
