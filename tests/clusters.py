"""A real Dask cluster on the loopback interface."""

import pytest


def local_cluster(workers=1, processes=False):
    """To be used in a `with` statement. Its workers are threads, unless `processes` is set."""
    return pytest.importorskip("distributed").LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        processes=processes,
        protocol="tcp",
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    )
