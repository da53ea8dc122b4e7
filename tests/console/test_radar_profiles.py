import numpy as np
from playwright.sync_api import expect

from coastlock.propagation.mirror import nominal_positions
from tests import forms


def test_a_file_is_tried_with_a_profile_and_drawn_without_its_skip_zone(
    serve, page, scene, tmp_path
):
    variables, text = forms.as_theirs(scene.dwell)
    nominal = nominal_positions(scene.dwell.geometry)
    variables |= {"lat": np.where(np.arange(48) < 5, np.nan, nominal.lat.T), "lon": nominal.lon.T}
    (tmp_path / "north.toml").write_text(text.replace('"north"', '"N & <b>"'))
    (tmp_path / "theirs.npz").write_bytes(forms.npz(variables))
    with serve(radar=tmp_path / "north.toml") as server:
        page.goto(str(server.url))
        page.select_option("#profile", "N & <b>")
        page.set_input_files("#file", tmp_path / "theirs.npz")
        expect(page.locator("#maps .offset")).to_be_attached()
        drawn = page.locator("#maps .cells").evaluate_all(
            "all => all.map(p => p.getAttribute('d'))"
        )
    assert drawn and not any("NaN" in path or "null" in path for path in drawn)
    assert page.errors == []
