# AdamW's five settings and six of the model's, whose ranges come with the budget.
defaults:
  - small
  - _self_

block_size: {type: int, low: "${budget.ranges.block_size[0]}", high: "${budget.ranges.block_size[1]}"}
batch_size: {type: int, low: "${budget.ranges.batch_size[0]}", high: "${budget.ranges.batch_size[1]}"}
n_layer:    {type: int, low: "${budget.ranges.n_layer[0]}", high: "${budget.ranges.n_layer[1]}"}
n_head:     {type: int, low: "${budget.ranges.n_head[0]}", high: "${budget.ranges.n_head[1]}"}
n_embd:     {type: int, low: "${budget.ranges.n_embd[0]}", high: "${budget.ranges.n_embd[1]}"}
dropout:    {type: float, low: 0.1, high: 0.5}
