"""The meta-dataset: machine-learning pipelines, recorded on tabular datasets, to query, export and replay."""
