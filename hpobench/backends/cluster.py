"""Starting a private Ray that asks nothing of the outside, or joining the user's own."""

import logging
import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any
from unittest import mock

import ray
from ray._private import ray_constants, services
from ray._private.node import Node

from hpobench.backends import janitor
from hpobench.backends.hardware import Hardware
from hpobench.core.errors import InputError, RunError

# Ray reads its token once in a process, so every private Ray of this process must use the same.
_TOKEN = secrets.token_hex(32)
# Ray's socket paths add about 70 characters to its folder's, and the system allows about 104.
_LONGEST_TEMP_DIR = 20
_CONNECT_TIMEOUT_S = 5
# The API server is the process that looks up cloud metadata. The other two serve autoscaling and logs.
_UNNEEDED_SERVICES = ("start_api_server", "start_monitor", "start_log_monitor")


@contextmanager
def private_ray(cpus: int, gpus: int) -> Iterator[None]:
    """A Ray on loopback for the length of the block. If this process already has one, that is used."""
    if ray.is_initialized():
        yield
        return
    parent = tempfile.gettempdir()
    folder = tempfile.mkdtemp(
        prefix="hpo", dir=parent if len(os.fsencode(parent)) <= _LONGEST_TEMP_DIR else "/tmp"
    )
    guard = subprocess.Popen(
        [sys.executable, "-P", janitor.__file__, folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        # Ray takes a home folder with this file for a cluster node's, and then doesn't probe for a cloud.
        Path(folder, "ray_bootstrap_config.yaml").write_text("{}")
        environment = {
            janitor.MARK: folder,
            # Ray's processes rename themselves, and would write over the mark to do it.
            "SPT_NOENV": "1",
            "HOME": folder,
            "RAY_AUTH_TOKEN": _TOKEN,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            # gRPC would send even loopback traffic through a proxy that the user has set.
            "no_grpc_proxy": "127.0.0.1,localhost",
        }
        with ExitStack() as starting:
            starting.enter_context(mock.patch.dict(os.environ, environment))
            starting.enter_context(mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False))
            # A signal to the whole job then reaches only the driver, which Ray aborts if its node goes first.
            apart = partial(services.ConsolePopen, process_group=0)
            starting.enter_context(mock.patch.object(services, "ConsolePopen", apart))
            for service in _UNNEEDED_SERVICES:
                starting.enter_context(mock.patch.object(Node, service))
            _init(
                address="local",
                include_dashboard=False,
                num_cpus=cpus,
                num_gpus=gpus,
                resources={"TPU": 0},
                _temp_dir=folder,
            )
        yield
    finally:
        ray.shutdown()
        guard.communicate()


@contextmanager
def joined(address: str | None) -> Iterator[None]:
    """Connected to the cluster at `address`, if there is one. The cluster outlives the block."""
    if address is None or ray.is_initialized():
        yield
        return
    host, _, port = address.rpartition(":")
    try:
        if address != "auto":
            # Ray would retry for many minutes.
            socket.create_connection((host.strip("[]"), int(port)), _CONNECT_TIMEOUT_S).close()
        with mock.patch.dict(os.environ, RAY_USAGE_STATS_ENABLED="0"):
            _init(address=address)
    except (OSError, ValueError, OverflowError, ray.exceptions.RayError) as error:
        raise InputError(
            f"Can't join a Ray cluster at backend.address={address}: {error}. "
            "Give the HOST:PORT that `ray start --head` printed, or leave the address out."
        ) from None
    try:
        yield
    finally:
        ray.shutdown()


def cluster_hardware() -> Hardware:
    resources = ray.cluster_resources()
    return Hardware(int(resources.get("CPU", 0)), int(resources.get("GPU", 0)))


def _init(**options: Any) -> None:
    with (
        warnings.catch_warnings(action="ignore"),
        # Under `uv run`, Ray would copy the whole working folder to its workers.
        mock.patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False),
        # Ray would replace the caller's SIGTERM handler with a bare exit.
        mock.patch("ray._private.utils.set_sigterm_handler"),
    ):
        ray.init(logging_level=logging.CRITICAL, log_to_driver=False, **options)
    handler = signal.getsignal(signal.SIGTERM)
    if handler is not None and threading.current_thread() is threading.main_thread():
        # Its C++ core has put in one more, which prints a stack trace.
        signal.signal(signal.SIGTERM, handler)


def map_on_cluster(work: Callable[[Any], Any], items: Iterable[Any], jobs: int, gpu: bool) -> Iterator[Any]:
    """Results as they finish. Ray runs an item again elsewhere if its node is lost."""
    remote = ray.remote(_call).options(num_cpus=1, num_gpus=int(gpu), scheduling_strategy="SPREAD")
    shared, items = ray.put(work), iter(items)
    running: list[Any] = []
    try:
        while running := running + [
            remote.remote(shared, item) for item in islice(items, jobs - len(running))
        ]:
            # With a timeout, so that signals are heard.
            ready, running = ray.wait(running, timeout=0.2)
            yield from ray.get(ready)
    except ray.exceptions.RayError as error:
        raise RunError(f"Work on the cluster failed: {getattr(error, 'cause', error)}") from error
    finally:
        for call in running:
            ray.cancel(call, force=True)


def _call(work: Callable[[Any], Any], item: Any) -> Any:
    return work(item)
