import pytest

from coastlock.dwell.write import write_dwell
from coastlock.models.model import shipped_store
from coastlock_training.adaptation.plan import Adaptation, find_sources
from coastlock_training.versions import read_version


@pytest.mark.parametrize("version", ["1", "2"])
def test_a_labelled_source_is_added_to_the_simulator_for_each_shipped_model(
    tmp_path, site_dwells, version
):
    write_dwell(site_dwells[0], source := tmp_path / "source.npz")
    start = shipped_store() / version
    adaptation = Adaptation([], start, settings=[{"labelled": [source]}], replay_dwells=8)
    sources = find_sources(adaptation, adaptation.config(), read_version(start))
    assert [check.name for check in sources.checks] == ["simulated", "labelled"]
    assert {"calm", "rough"} < {domain.name for domain in sources.replay}
