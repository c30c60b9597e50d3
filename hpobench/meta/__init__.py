"""The meta-dataset: machine-learning pipelines, recorded on tabular datasets, to query, export and replay.

The names are those of Niseko (Shang et al., 2019).
"""

from hpobench.meta.pipeline import NisekoPipeline, NisekoPipelineRun, NisekoPipelineStep
from hpobench.meta.query import NisekoContext, NisekoDataset, get_context

__all__ = [
    "NisekoContext",
    "NisekoDataset",
    "NisekoPipeline",
    "NisekoPipelineRun",
    "NisekoPipelineStep",
    "get_context",
]
