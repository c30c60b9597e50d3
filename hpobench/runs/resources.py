"""Sharing out cores and GPUs: what `auto` means for devices, workers and threads."""

import math
from typing import Any

from pydantic import TypeAdapter

from hpobench.backends.hardware import Hardware, local_hardware
from hpobench.backends.settings import BackendSettings, DirectSettings, RaySettings, SimSettings
from hpobench.core.errors import InputError, validating
from hpobench.runs.config import Overrides

AUTO = "auto"
DEFAULT_WORKERS = 4

_SETTINGS = {"ray": RaySettings, "sim": SimSettings, "direct": DirectSettings}


def hardware_for(overrides: Overrides) -> Hardware:
    """The cluster's, which must have been joined, if the run names one."""
    if overrides.get("backend.address"):
        from hpobench.backends.cluster import cluster_hardware

        return cluster_hardware()
    return local_hardware()


def uses_gpu(overrides: Overrides, hardware: Hardware) -> bool:
    device, share = overrides.get("task.device", AUTO), overrides.get("backend.gpus_per_trial", AUTO)
    if device == "cpu" or share == 0:
        if device == "cuda":
            raise InputError("task.device=cuda contradicts backend.gpus_per_trial=0. Leave one out.")
        return False
    if not hardware.gpus and (device == "cuda" or share != AUTO):
        asked = "task.device=cuda" if device == "cuda" else f"backend.gpus_per_trial={share}"
        raise InputError(
            f"{asked} asks for a GPU, but PyTorch finds none. Check `nvidia-smi`, CUDA_VISIBLE_DEVICES and "
            "that torch is a CUDA build, or leave the setting out to train on the CPU."
        )
    return hardware.gpus > 0


def settle_backend(
    backend: dict[str, Any], workers: Any, hardware: Hardware, gpu: bool
) -> tuple[BackendSettings, int]:
    backend, live = dict(backend), backend.get("name") == "ray"
    if backend.get("name") not in _SETTINGS:
        raise InputError(
            f"backend.name={backend.get('name')} is not a backend. Use backend=ray or backend=sim."
        )
    if backend.get("gpus_per_trial") == AUTO:
        backend["gpus_per_trial"] = int(gpu)
    auto_threads = backend["threads"] == AUTO
    with validating("backend."):
        settings = _SETTINGS[backend["name"]](**backend | ({"threads": 1} if auto_threads else {}))

    share = getattr(settings, "gpus_per_trial", 0)
    room = hardware.gpus * math.floor(1 / share + 1e-9) if share else hardware.cores // settings.threads
    if isinstance(settings, DirectSettings):
        workers = 1
    elif workers == AUTO:
        workers = max(1, min(DEFAULT_WORKERS, room)) if live else DEFAULT_WORKERS
    with validating("budget.workers"):
        workers = TypeAdapter(int).validate_python(workers)

    on_cluster = getattr(settings, "address", None)
    if live and (share or on_cluster) and workers > room:
        have = f"{hardware.gpus} GPUs at {share} a trial" if share else f"the cluster's {hardware.cores} CPUs"
        remedy = "backend.gpus_per_trial" if share else "backend.threads"
        raise InputError(f"budget.workers={workers}, but {have} hold only {room}. Lower it, or {remedy}.")
    if auto_threads and not on_cluster:
        settings = settings.model_copy(update={"threads": max(1, hardware.cores // max(workers, 1))})
    return settings, workers
