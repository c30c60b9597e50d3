# A GPT on CPython's own help topics. It needs no download.
kind: gpt
_target_: hpobench.tasks.gpt.task.GptTask
name: pydocs

device: auto            # cuda where there is a GPU, else cpu
precision: auto         # bf16 where the hardware has it, else fp32
cuda_graph: false
eval_chars: ${budget.eval_chars}
warmup_steps: 0
cosine_steps: null      # the step at which cosine decay ends; null keeps the rate constant
final_lr_fraction: 0.1  # where cosine decay ends
clip: null              # the largest gradient norm

# The values of whatever is not searched.
model:
  lr: 1e-3
  beta1: 0.9
  beta2: 0.999
  weight_decay: 0.01
  eps: 1e-8
  block_size: ${budget.model.block_size}
  batch_size: ${budget.model.batch_size}
  n_layer: ${budget.model.n_layer}
  n_head: ${budget.model.n_head}
  n_embd: ${budget.model.n_embd}
  dropout: 0.2
