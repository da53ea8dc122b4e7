"""The one validation, from named variables to a dwell."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from coastlock.dwell.types import DopplerAxis, Dwell, NominalPositions, RadarGeometry


def dwell_from_variables(variables: Mapping[str, Any]) -> Dwell:
    v = {name.lower(): np.asarray(value) for name, value in variables.items()}
    axis = None
    if "features" in v:
        values = v["features"]
    else:
        values = v["power"] if "power" in v else 10 ** (v["power_db"].astype(np.float32) / 10)
        axis = DopplerAxis(v["doppler_hz"].astype(float), float(v["carrier_hz"]))
    values = values.astype(np.float32, copy=False).reshape(len(values), -1, values.shape[-1])
    geometry: RadarGeometry | NominalPositions | None = None
    if "lat" in v:
        geometry = NominalPositions(v["lat"], v["lon"])
    elif "site_lat" in v:
        geometry = RadarGeometry(
            float(v["site_lat"]),
            float(v["site_lon"]),
            float(v["boresight_deg"]),
            v["range_km"],
            v["azimuth_deg"],
            float(v["virtual_height_km"]),
            (float(v["tx_lat"]), float(v["tx_lon"])) if "tx_lat" in v else None,
            float(v["beamwidth_deg"]) if "beamwidth_deg" in v else None,
        )
    labels = v["labels"].astype(np.uint8).reshape(values.shape[:2]) if "labels" in v else None
    return Dwell(values, axis, geometry, labels)
