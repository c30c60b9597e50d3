# A GPT on your own UTF-8 text.
defaults:
  - pydocs
  - _self_

name: text
path: null
