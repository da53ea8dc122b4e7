"""Registration under a mirror, in unusual and unkind cases, half of them calm and half rough.

python -m benchmarks.registration_cases [--dwells 30] [--only NAME]
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from benchmarks.fix_scores import print_table, score
from coastlock.dwell.types import Dwell, RadarGeometry
from coastlock.earth.land_mask import LandMask
from coastlock.earth.plane import Plane, displacement_km, turn
from coastlock.models.model import Model, latest_shipped
from coastlock.pipeline import process
from coastlock.propagation.mirror import nominal_positions
from coastlock.registration.register import register
from coastlock.simulation.layer import draw_layer
from coastlock.simulation.scenes import draw_geometry, simulate_scene, site_geometry

WORLD = LandMask.world()


def looking_at(rng: Generator, places: list[tuple[float, float]], **layout) -> RadarGeometry:
    """A dwell centred on one of the places, from any direction."""
    place = places[rng.integers(len(places))]
    site = [float(part) for part in Plane(*place).to_lat_lon(1600 * turn(rng.uniform(0, 360)))]
    return site_geometry(*site, np.angle(displacement_km(*site, *place), deg=True), **layout)


def bistatic(rng: Generator) -> dict:
    geometry = draw_geometry(rng)
    baseline = rng.uniform(50, 300) * turn(rng.uniform(0, 360))
    lat, lon = Plane(geometry.site_lat, geometry.site_lon).to_lat_lon(baseline)
    return {"geometry": replace(geometry, transmitter=(float(lat), float(lon)))}


def straight_coast(rng: Generator) -> dict:
    """A ruler's edge through a patch of the Pacific."""
    lat, lon = np.linspace(-8, 8, 1600), np.linspace(-128, -112, 1600)
    normal = turn(rng.uniform(0, 360))
    land = lat[:, None] * normal.real + (lon + 120) * normal.imag > 0
    mask = LandMask.from_grid(lat, lon, land)
    return {"geometry": looking_at(rng, [(0, -120)]), "land_mask": mask}


# Each gives arguments of `simulate_scene`.
SCENES: dict[str, Callable[[Generator], dict]] = {
    "bistatic": bistatic,
    "antimeridian": lambda rng: {"geometry": looking_at(rng, [(-17, 179.5), (65.5, -179.5)])},
    "75 to 83° N": lambda rng: {"geometry": looking_at(rng, [(79, 20), (83, -40), (75, 58)])},
    "straight coast": straight_coast,
    "24 × 10 cells": lambda rng: {"geometry": draw_geometry(rng, grid=(24, 10))},
    "one beam": lambda rng: {"geometry": draw_geometry(rng, grid=(128, 1))},
    "waves up to 10 km": lambda rng: {"layer": draw_layer(rng, wave_height_km=10)},
    "height 150 km off": lambda rng: {"layer": replace(draw_layer(rng), extra_height_km=150)},
    "ordinary": lambda rng: {},
}


def retold(rng: Generator, dwell: Dwell) -> Iterator[tuple[str, Dwell]]:
    """The same spectra with their geometry in another form, or wrong."""
    radar = dwell.geometry
    lat, lon = Plane(radar.site_lat, radar.site_lon).to_lat_lon(300 * turn(rng.uniform(0, 360)))
    geometries = {
        "`lat` and `lon` as input": nominal_positions(radar),
        "site 300 km off": replace(radar, site_lat=float(lat), site_lon=float(lon)),
        "beams mirrored": replace(radar, azimuth_deg=radar.azimuth_deg[::-1]),
        "another coast's site": draw_geometry(rng),
    }
    for name, geometry in geometries.items():
        yield name, replace(dwell, geometry=geometry)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dwells", type=int, default=30, help="for each case")
    parser.add_argument("--only", choices=SCENES, action="append")
    parser.add_argument("--model", type=Path, default=latest_shipped())
    parser.add_argument("--seed", type=int, default=2027)
    options = parser.parse_args()

    model, groups = Model.load(options.model, "cpu"), defaultdict(list)
    for name in options.only or SCENES:
        rng = np.random.default_rng([options.seed, *name.encode()])
        for index in range(options.dwells):
            arguments = SCENES[name](rng)
            scene = simulate_scene(rng, weather=("calm", "rough")[index % 2], **arguments)
            result = process(scene.dwell, model, arguments.get("land_mask", WORLD))
            fixes = {name: result.fix}
            if name == "ordinary":
                bare = replace(result.map, echoes=None)
                fixes["probabilities alone"] = register(scene.dwell, bare, WORLD)
                for case, dwell in retold(rng, scene.dwell):
                    fixes[case] = register(dwell, result.map, WORLD)
            for case, fix in fixes.items():
                groups[case].append(score(fix, scene.truth))
    print_table(groups)


if __name__ == "__main__":
    main()
