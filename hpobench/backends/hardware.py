"""What a run has to work with."""

import functools
import importlib.metadata
import platform
import re
from pathlib import Path
from typing import Any, NamedTuple

import joblib

_LIBRARIES = (
    *("hpobench", "ray", "torch", "numpy", "scipy", "scikit-learn"),
    *("bayesian-optimization", "hpbandster", "optuna", "cmaes"),
)
# Where a machine has none of these it has no GPU, and torch needn't be imported to ask.
_GPU_DEVICES = ("/dev/nvidiactl", "/dev/dxg", "/dev/kfd")


class Hardware(NamedTuple):
    cores: int
    gpus: int


@functools.cache
def local_hardware() -> Hardware:
    gpus = 0
    if any(Path(device).exists() for device in _GPU_DEVICES):
        import torch

        gpus = torch.cuda.device_count()
    # joblib's count heeds CPU affinity and a container's quota.
    return Hardware(joblib.cpu_count(), gpus)


@functools.cache
def describe_machine() -> dict[str, Any]:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    system = f"{platform.system()} {platform.machine()}"
    return {
        "cpu": model[1] if model else platform.processor(),
        "system": system,
        **local_hardware()._asdict(),
    }


@functools.cache
def library_versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {
        name: importlib.metadata.version(name) for name in _LIBRARIES
    }
