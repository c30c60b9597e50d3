# A GPT on Tiny Shakespeare, from $HPOBENCH_DATA, the cache or a download.
defaults:
  - pydocs
  - _self_

name: shakespeare
url: https://raw.githubusercontent.com/karpathy/char-rnn/master/data/tinyshakespeare/input.txt
