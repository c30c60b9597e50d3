# Replay recorded curves, with no training. `hpobench table list` shows the tables that ship.
kind: table
_target_: hpobench.tasks.table.task.TableTask
path: null  # a table's folder, or the name of one that ships, such as gpt-large
name: null  # one of its tasks; needed if it has several and no default
