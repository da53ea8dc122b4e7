"""One fix from those of a scan's dwells that looked at the same sector at about the same time."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import astuple
from datetime import datetime
from typing import Any

import numpy as np

from coastlock.atlas.entry import seconds_of
from coastlock.dwell.types import Doubles, Dwell

_TOGETHER_S = 300.0
_AGREE_CHI2 = 9.21  # 99 % for two degrees of freedom
_RADAR_AXES = ("range_offset_km", "cross_range_offset_km")
_MAP_AXES = ("east_offset_km", "north_offset_km")

Fields = Mapping[str, Any]


def sector(dwell: Dwell) -> str | None:
    """Equal for dwells with one carrier and the same nominal cells, whose offsets compare."""
    if dwell.geometry is None:
        return None
    digest = hashlib.sha256()
    for part in (dwell.axis and dwell.axis.carrier_hz, *astuple(dwell.geometry)):
        digest.update(np.array(part, np.float32).tobytes())  # as if each file held singles
    return digest.hexdigest()[:16]


def combine(
    summaries: Sequence[Fields | None], arrival: datetime | None = None
) -> list[dict[str, Any]]:
    """One entry for each sector and five minutes in which two or more dwells have a fix.

    A dwell without a time counts at the scan's arrival.
    """
    arrival_s = arrival.timestamp() if arrival else 0.0
    timed = [
        (seconds_of(summary["time"]) if summary.get("time") else arrival_s, index, summary)
        for index, summary in enumerate(summaries)
        if summary and "covariance_km2" in summary.get("registration", {})
    ]
    starts_s: dict[str, float] = {}
    groups: dict[tuple[str, float], dict[int, Fields]] = defaultdict(dict)
    for time_s, index, summary in sorted(timed):
        if time_s - starts_s.setdefault(cells := summary["sector"], time_s) > _TOGETHER_S:
            starts_s[cells] = time_s
        groups[cells, starts_s[cells]][index] = summary["registration"]
    several = sorted((fixes for fixes in groups.values() if len(fixes) > 1), key=min)
    return [_combine_sector(dict(sorted(fixes.items()))) for fixes in several]


def _combine_sector(fixes: Mapping[int, Fields]) -> dict[str, Any]:
    every = list(fixes.values())
    axes = _RADAR_AXES if _RADAR_AXES[0] in every[0] else _MAP_AXES
    offsets = _columns(every, axes)
    covariances = np.array([fix["covariance_km2"] for fix in every])
    agree = _agreeing(offsets, covariances)
    if 2 * len(agree) <= len(every):
        reason = "the dwells' fixes disagree by more than their errors"
        return {"status": "refused", "reason": reason, "dwells": [], "left_out": list(fixes)}
    dwells = [index for at, index in enumerate(fixes) if at in agree]
    used = [fixes[index] for index in dwells]
    offset, covariance = _intersect(offsets[agree], covariances[agree])
    combined = {
        "status": "ok" if any(fix["status"] == "ok" for fix in used) else "partial",
        "reason": f"{len(used)} of {len(every)} fixes agree within their errors",
        "dwells": dwells,
        "left_out": [index for index in fixes if index not in dwells],
        **dict(zip(axes, offset.tolist(), strict=True)),
        "covariance_km2": covariance.tolist(),
    }
    if axes == _RADAR_AXES:
        combined |= zip(_MAP_AXES, _on_the_map(offset, used), strict=True)
        combined["virtual_height_km"] = float(_columns(used, ["virtual_height_km"]).mean())
    if combined["status"] == "partial":
        # A bearing and its opposite are one direction, so average the doubled angles.
        doubled = np.exp(2j * np.radians(_columns(used, ["constrained_bearing_deg"])))
        combined["constrained_bearing_deg"] = float(np.angle(doubled.sum(), deg=True) / 2 % 180)
    return combined


def _agreeing(offsets: Doubles, covariances: Doubles) -> list[int]:
    """Drop the fix furthest from the others' combination, until each is within its errors."""
    kept = list(range(len(offsets)))
    weights = np.linalg.inv(covariances)
    pulls = weights @ offsets[..., None]
    while (others := len(kept) - 1) > 0:
        rest_covariances = np.linalg.inv((weights[kept].sum(0) - weights[kept]) / others)
        rest_offsets = rest_covariances @ (pulls[kept].sum(0) - pulls[kept]) / others
        gaps = offsets[kept, :, None] - rest_offsets
        chi2 = gaps.mT @ np.linalg.solve(covariances[kept] + rest_covariances, gaps)
        if chi2.max() <= _AGREE_CHI2:
            break
        del kept[int(chi2.argmax())]
    return kept


def _intersect(offsets: Doubles, covariances: Doubles) -> tuple[Doubles, Doubles]:
    """Covariance intersection with equal shares: P⁻¹ = mean Pᵢ⁻¹, x = P mean(Pᵢ⁻¹ xᵢ).

    Dwells of one sector share their coast, mask and prior, so their errors are correlated by an
    unknown amount. This stays honest for any amount; summing the Pᵢ⁻¹ would not.
    """
    weights = np.linalg.inv(covariances)
    covariance = np.linalg.inv(weights.mean(axis=0)).astype(np.float64)
    return covariance @ (weights @ offsets[..., None]).mean(axis=0)[:, 0], covariance


def _on_the_map(offset: Doubles, fixes: Sequence[Fields]) -> tuple[float, float]:
    """East and north of a (range, cross-range) offset, turned as the fixes' own offsets are."""
    radar = _columns(fixes, _RADAR_AXES) @ [1, 1j]
    on_map = _columns(fixes, _MAP_AXES) @ [1j, 1]
    turned = complex(*offset) * np.exp(1j * np.angle(np.vdot(radar, on_map)))
    return float(turned.imag), float(turned.real)


def _columns(fixes: Sequence[Fields], names: Sequence[str]) -> Doubles:
    return np.array([[fix[name] for name in names] for fix in fixes], np.float64)
