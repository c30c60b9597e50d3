summary: Independent draws from the prior, each trained to the end.
searcher: {_target_: hpobench.methods.random_search.RandomSearcher}
scheduler: {_target_: hpobench.methods.fifo.Fifo}
acts: []
needs: []
synchronous: false
