import pytest

from coastlock.errors import InputError
from coastlock_training.config import Augmentation, configure, read_settings


def test_only_msadgn_gets_the_improvements_but_all_train_as_long():
    ours, rival = configure(), configure({"method": "erm"})
    assert (ours.recipe, ours.front_end.name) == ("default", "bragg")
    assert (rival.recipe, rival.front_end.name) == ("plain", "paper")
    assert rival.augmentation == Augmentation() != ours.augmentation
    assert (rival.schedule.steps, rival.network) == (ours.schedule.steps, ours.network)


def test_later_settings_win_one_key_at_a_time():
    config = configure({"recipe": "paper", "schedule": {"batch": 8}}, {"schedule": {"steps": 5}})
    assert (config.schedule.batch, config.schedule.learning_rate) == (8, 1e-4)
    assert (config.schedule.steps, config.schedule.epochs) == (5, None)


def test_domains_are_found_beside_the_file(tmp_path):
    path = tmp_path / "run.toml"
    path.write_text('labelled = "a.npz"\nunlabelled = ["b", "/c"]\n', encoding="utf-8-sig")
    config = configure(read_settings(path))
    assert config.labelled == (tmp_path / "a.npz",)
    assert [str(domain) for domain in config.unlabelled] == [str(tmp_path / "b"), "/c"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[schedule]\nstep = 3", "no setting `schedule.step`"),
        ("[schedule]\nlearning_rate = nan", "`schedule.learning_rate` is nan"),
        ("schedule = 3", "`schedule` is 3"),
        ('method = "svm"', "`method` is 'svm'.*'erm'"),
        ('recipe = "../x"', "`recipe` is '../x'"),
        ('[front_end]\nname = "fft"', "`front_end`.*'bragg'"),
        ("seed = ", "not valid TOML"),
    ],
)
def test_a_mistake_is_named(text, message, tmp_path):
    (tmp_path / "run.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        configure(read_settings(tmp_path / "run.toml"))
