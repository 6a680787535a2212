"""Laps on a Dask cluster. The study travels through the scheduler, so no disk is shared."""

from __future__ import annotations

import logging
import pickle
from collections.abc import Generator, Iterable
from concurrent.futures import CancelledError
from itertools import islice

from suspkin_ros.common.errors import SuspkinError
from suspkin_ros.common.notes import note
from suspkin_ros.studies.laps.record import Record, lost, recorded
from suspkin_ros.studies.laps.study import Study

CONNECT_TIMEOUT = 10  # s
IN_FLIGHT = 1000  # The scheduler holds this many laps at a time, enough to keep many cores busy.


def on_cluster(study: Study, laps: Iterable[int], address: str) -> Generator[Record, None, None]:
    """Give each lap's record as it is done. The scheduler moves a dead worker's laps to others."""
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError as error:
        raise SuspkinError("--scheduler needs Dask: pip install 'suspkin_ros[cluster]'") from error

    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # its errors reach us too
    try:
        client = Client(address, timeout=CONNECT_TIMEOUT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SuspkinError(f"{address}: no Dask scheduler answers there: {error}") from error
    with client:
        if not client.nthreads():
            note(f"{address}: the cluster has no workers yet; waiting for them")
        # A task, unlike scattered data, is run again if the workers that hold its result die.
        shared = client.submit(bytes, pickle.dumps(study), pure=False)
        waiting, driving, finished = iter(laps), {}, as_completed(loop=client.loop)

        def submit(count: int) -> None:
            for lap in islice(waiting, count):
                future = client.submit(recorded, shared, lap, pure=False)
                driving[future] = lap
                finished.add(future)

        submit(IN_FLIGHT)
        for future in finished:
            lap = driving.pop(future)
            try:
                record = future.result()
            except KilledWorker:
                record = lost(lap)
            except (CancelledError, OSError) as error:
                raise SuspkinError(f"{address}: lost the scheduler; run again to resume") from error
            except Exception as error:
                raise SuspkinError(
                    f"{address}: the cluster cannot drive a lap ({str(error).splitlines()[0]}); "
                    "its scheduler and workers need this release of suspkin_ros"
                ) from error
            submit(1)
            yield record
