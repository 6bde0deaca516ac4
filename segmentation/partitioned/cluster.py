"""Connecting to Dask's workers."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from distributed import Client, KilledWorker

from segmentation.core.notices import SegmentationError


@contextmanager
def connected(scheduler: str) -> Iterator[Client]:
    """Work on the scheduler at an address or, for "local", on worker processes of this machine."""
    try:
        if scheduler == "local":
            client = Client(host="127.0.0.1", dashboard_address=None, silence_logs=logging.ERROR)
        else:
            client = Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise SegmentationError(
            f'No Dask scheduler answers at "{scheduler}"; check the address, or use --scheduler local.'
        ) from error
    with client:
        try:
            yield client
        except KilledWorker as error:
            raise SegmentationError(
                "Workers kept dying on one partition, most likely for lack of memory; "
                "give them more, or write the Parquet files in smaller row groups."
            ) from error
