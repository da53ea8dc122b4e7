"""The service's memory and probes amid readers that stall and connections that idle.

    python -m benchmarks.crowd [--readers 200] [--idle 2000] [--descriptors 8192] [--seconds 50]

Each reader asks for a large scan's results and takes none of them. They all come back
every 23 s. A radar keeps sending the reference dwell meanwhile. All limits are the defaults.
"""

import argparse
import resource
import socket
import time
from collections import Counter
from contextlib import ExitStack
from tempfile import TemporaryDirectory

import httpx
import numpy as np
import psutil

from benchmarks.memory import MB_PER_MIB, memory_mib
from benchmarks.reference import scene_dwell
from coastlock.dwell.write import dwell_variables, npz_bytes
from tests.scans.rig import post_until_accepted, stalled_reader
from tests.servers import Server, with_descriptors


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"readers": 200, "idle": 2000, "descriptors": 8192, "seconds": 50}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    chosen = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    dwell, large = (
        npz_bytes(dwell_variables(scene_dwell(*size))) for size in ((128, 32, 512), (200, 200, 128))
    )
    with ExitStack() as stack:
        folder = stack.enter_context(TemporaryDirectory())
        server = stack.enter_context(Server(folder, prefix=with_descriptors(chosen.descriptors)))
        path = f"/v1/scans/{post_until_accepted(server.http, [large] * 7, 'key')}"
        size = len(server.http.get(path, params={"wait": 60}).raise_for_status().content)
        for _ in range(chosen.idle):
            stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))

        calls = {
            "probe": ("GET", "/v2/health/live", None),
            "dwell": ("POST", "/v1/register", dwell),
        }
        statuses, times_ms = {name: Counter() for name in calls}, {name: [] for name in calls}
        # A new connection each time, as a probe makes.
        http = httpx.Client(base_url=server.url, trust_env=False, headers={"Connection": "close"})
        readers, end = [], time.monotonic() + chosen.seconds
        while (now := time.monotonic()) < end:
            if not readers or now > readers[0][0] + 23:
                for _, reader in readers:
                    reader.close()
                readers = [(now, stalled_reader(server.port, path)) for _ in range(chosen.readers)]
            for name, (method, route, content) in calls.items():
                start = time.perf_counter()
                statuses[name][http.request(method, route, content=content).status_code] += 1
                times_ms[name].append(1e3 * (time.perf_counter() - start))
            time.sleep(0.5)
        peak_mb = memory_mib("VmHWM", server.process.pid) * MB_PER_MIB
        children = psutil.Process(server.process.pid).children()
        redis_mb = sum(memory_mib("VmRSS", child.pid) for child in children) * MB_PER_MIB

    print(f"{chosen.readers} stalled readers of {size / 2**20:.0f} MiB; {chosen.idle} idle")
    print(f"the service's peak: {peak_mb:.0f} MB; its private Redis at the end: {redis_mb:.0f} MB")
    for name, found in times_ms.items():
        spread = f"median {np.median(found):.1f} ms, slowest {max(found):.0f} ms"
        print(f"{name}: {dict(statuses[name])}, {spread}")


if __name__ == "__main__":
    main()
