import re

from coastlock.models.model import Model
from coastlock.results.scores import evaluate
from coastlock_training import shipped


def test_a_short_rebuild_gives_a_model_like_the_shipped_one(
    tmp_path, monkeypatch, shipped_model, coast_dwell
):
    recipe = tmp_path / "short.toml"
    recipe.write_text(re.sub(r"steps = \S+", "steps = 200", shipped._RECIPE.read_text()))
    monkeypatch.setattr(shipped, "_RECIPE", recipe)
    monkeypatch.setattr(shipped, "DWELLS", dict.fromkeys(shipped.DWELLS, 8))
    for name in ("TRACED_DWELLS", "UNLABELLED_DWELLS"):
        monkeypatch.setattr(shipped, name, dict.fromkeys(getattr(shipped, name), 1))
    shipped.main(tmp_path / "rebuilt")

    rebuilt = Model.load(tmp_path / "rebuilt", "cpu")
    ours, theirs = (model.manifest for model in (rebuilt, shipped_model))
    assert (ours.front_end, ours.domains) == (theirs.front_end, theirs.domains)
    assert ours.training["config"]["network"] == theirs.training["config"]["network"]
    assert evaluate(rebuilt, [coast_dwell]).accuracy > 0.9
