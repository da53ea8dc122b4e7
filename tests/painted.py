"""Maps painted from a scene's truth, so that registration is tested apart from any model; and
spectra of several modes."""

from functools import cache

import numpy as np

from coastlock.clutter.map import ClutterMap, Echoes
from coastlock.dwell.types import CLUTTER_CLASSES, Dwell
from coastlock.earth.land_mask import LandMask
from coastlock.earth.plane import Plane, displacement_km, turn
from coastlock.models.model import Model, latest_shipped
from coastlock.pipeline import process
from coastlock.propagation.mirror import Mirror
from coastlock.registration.register import register
from coastlock.simulation.clutter import receive
from coastlock.simulation.conditions import Conditions, Ionosphere
from coastlock.simulation.layer import Layer
from coastlock.simulation.radar import Radar
from coastlock.simulation.scenes import site_geometry, trace

WORLD = LandMask.world()
AEGEAN = 38.0, 24.5
RADAR = Radar(14e6, 4.0, 128)


def looking_at(lat, lon, from_deg=200, away_km=1650, **layout):
    site = [float(part) for part in Plane(lat, lon).to_lat_lon(away_km * turn(from_deg))]
    boresight_deg = float(np.angle(displacement_km(*site, lat, lon), deg=True))
    return site_geometry(*site, boresight_deg, **layout)


def paint(land_share, land_db=0.0, echoes=True, seed=0):
    """What a classifier makes of speckled lines if it takes the stronger for the larger."""
    rng = np.random.default_rng(seed)
    land, sea = (
        (power + 1e-4) * rng.gamma(2, 0.5, power.shape)
        for power in (land_share * 10 ** (land_db / 10), 1 - land_share)
    )
    not_sea, all_land = (1 / (1 + (sea / land * odds) ** 2) for odds in (1 / 9, 9))
    noise = np.full_like(land, 1e-4)
    return ClutterMap(
        CLUTTER_CLASSES,
        ("any",),
        np.stack([1 - not_sea, all_land, not_sea - all_land], axis=-1).astype(np.float32),
        np.ones((*land.shape, 1), np.float32),
        np.ones(land.shape, bool),
        Echoes(land, sea, noise, 0 * noise) if echoes else None,
    )


def by_mode(geometry, mode, height_km):
    """The truth of one mode, off a level mirror."""
    path = Mirror(geometry, mode=mode)
    return trace(geometry, Layer(height_km - path.height_km), propagation=lambda *_: path)


def by_both_layers(geometry, by_e, f_shift_hz=0.0):
    """The result when each leg goes by E with this chance; and each mode's truth and share."""
    mixed = by_e * (1 - by_e)
    shares = {"E": by_e**2, "F": (1 - by_e) ** 2, "EF": mixed, "FE": mixed}
    truths = {name: by_mode(geometry, name, 104 if name == "E" else 270) for name in shares}
    shifts_hz = 0, f_shift_hz, f_shift_hz / 2, f_shift_hz / 2
    lands = (truth.land_share for truth in truths.values())
    return heard(geometry, *zip(lands, shares.values(), shifts_hz, strict=True)), truths, shares


def heard(geometry, *paths, radar=RADAR):
    """The result of real spectra, which the unmixer needs. Each path is its land share, its part of
    the echo and its shift in Hz."""
    rng, samples = np.random.default_rng(0), 0
    for land_share, part, shift_hz in paths:
        calm = Conditions(50, ionosphere=Ionosphere(shift_hz, 0.0, 0.1, 0.5))
        amplitude = np.sqrt(part + 0 * land_share, dtype=np.float32)[..., None]
        samples += amplitude * receive(rng, land_share, radar, calm).samples
    return process(Dwell(*radar.spectra(samples), geometry), _model(), WORLD)


@cache
def _model():
    return Model.load(latest_shipped(), "cpu")


def fix_of(geometry, clutter_map, land_mask=WORLD):
    dwell = Dwell(np.ones((*clutter_map.usable.shape, 1), np.float32), None, geometry)
    return register(dwell, clutter_map, land_mask)


def registered(geometry, layer, land_mask=WORLD, **painting):
    truth = trace(geometry, layer, land_mask)
    return fix_of(geometry, paint(truth.land_share, **painting), land_mask), truth


def errors_km(positions, truth):
    return np.abs(displacement_km(truth.lat, truth.lon, positions.lat, positions.lon))
