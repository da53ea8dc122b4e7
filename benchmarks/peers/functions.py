"""The two jobs that each peer serves. Both take a dwell's tensors, and report their own time."""

import os
from pathlib import Path
from time import perf_counter

import numpy as np

from coastlock.dwell.types import DopplerAxis, Dwell
from coastlock.inference.devices import ort
from coastlock.models.model import Model, latest_shipped
from coastlock.pipeline import process
from coastlock.system.process import tune_process


def jobs():
    tune_process()  # the pipeline gets the same threads and allocator as in our own service
    model = Model.load(latest_shipped(), "cpu")
    graph = Path(os.environ["REFERENCE_GRAPH"]).read_bytes()
    session = ort.InferenceSession(graph, providers=["CPUExecutionProvider"])

    def pipeline(power, doppler_hz, carrier_hz):
        found = process(Dwell(power, DopplerAxis(doppler_hz, carrier_hz.item())), model).map
        return found.labels, found.probabilities, found.domain_weights

    def reference(power, doppler_hz, carrier_hz):
        [probabilities] = session.run(None, {"spectra": power.reshape(-1, 1, 512)})
        probabilities = probabilities.reshape(*power.shape[:2], -1)
        return probabilities.argmax(axis=-1).astype(np.uint8), probabilities, probabilities

    return {"coastlock": _timed(pipeline), "reference": _timed(reference)}


def _timed(job):
    def timed(**tensors):
        # PyTriton leaves tensors at odd offsets. Our service, too, aligns them on its own time.
        tensors = {name: np.require(array, requirements="A") for name, array in tensors.items()}
        start = perf_counter()
        labels, probabilities, domain_weights = job(**tensors)
        return {
            "labels": labels,
            "probabilities": probabilities,
            "domain_weights": domain_weights,
            "seconds": np.array([perf_counter() - start]),
        }

    return timed
