"""Two worker processes of a Dask cluster on loopback, against two threads."""

from functools import partial
from typing import Any

from distributed import Client, LocalCluster
from harness import Measurements, Settings, rounded

import exact01

MAX_RATIO = 1.15
WARM_UP_SECONDS = 2
# The set and the model of each job.
JOBS: dict[str, dict[str, Any]] = {
    "cmc": {},
    "gaussian_1400x8": {},
    "chenlee_horowitz_quadratic": {"max_features": 6},
}
TINY_JOBS: dict[str, dict[str, Any]] = {"bupa": {}}


def cluster(settings: Settings) -> Measurements:
    found, jobs = Measurements(), TINY_JOBS if settings.tiny else JOBS
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    workers = LocalCluster(
        n_workers=2, threads_per_worker=1, scheduler_kwargs={"dashboard": False}, **loopback
    )
    with workers, Client(workers) as client:
        for name, sample in settings.samples(jobs):
            solve = partial(exact01.solve, *sample, threads=2, **jobs[name])
            solve(client=client, time_limit=WARM_UP_SECONDS)  # the workers import and load the kernels
            threaded, spread = solve(), solve(client=client)
            title = f"{name}, the best {jobs[name]['max_features']}" if jobs[name] else name
            times = {"two threads": threaded.seconds, "two workers": spread.seconds}
            found.add({"job": title} | {key: rounded(seconds) for key, seconds in times.items()})
            agree = spread.lower_bound == threaded.errors and not spread.warnings
            found.targets[f"{title}: the workers prove what the threads do"] = agree
            is_quick = spread.seconds <= MAX_RATIO * threaded.seconds
            found.targets[f"{title}: two workers take at most {MAX_RATIO} times two threads"] = is_quick
    return found
