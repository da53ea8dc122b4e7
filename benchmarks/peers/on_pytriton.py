"""PyTriton around the two jobs: `python -m benchmarks.peers.on_pytriton PORT`."""

import sys

import numpy as np
from pytriton.model_config import ModelConfig, Tensor
from pytriton.triton import Triton, TritonConfig

from benchmarks.peers.functions import jobs

INPUTS = [
    Tensor(name="power", dtype=np.float32, shape=(-1, -1, -1)),
    Tensor(name="doppler_hz", dtype=np.float64, shape=(-1,)),
    Tensor(name="carrier_hz", dtype=np.float64, shape=(1,)),
]
OUTPUTS = [
    Tensor(name="labels", dtype=np.uint8, shape=(-1, -1)),
    Tensor(name="probabilities", dtype=np.float32, shape=(-1, -1, -1)),
    Tensor(name="domain_weights", dtype=np.float32, shape=(-1, -1, -1)),
    Tensor(name="seconds", dtype=np.float64, shape=(1,)),
]


def each(job):
    return lambda requests: [job(**request) for request in requests]


if __name__ == "__main__":
    config = TritonConfig(
        http_address="127.0.0.1", http_port=int(sys.argv[1]), allow_grpc=False, allow_metrics=False
    )
    served = jobs()
    with Triton(config=config) as triton:
        for name, job in served.items():
            # Two instances, as our service has two threads.
            triton.bind(name, [each(job)] * 2, INPUTS, OUTPUTS, config=ModelConfig(batching=False))
        triton.serve()
