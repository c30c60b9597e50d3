# Your own model: a class in a Python file, and a space file.
kind: custom
_target_: hpobench.tasks.custom.CustomTask
target: null          # FILE.py:Class
space: null           # FILE.yaml
diverged_above: null  # a finite loss above which a trial counts as diverged
