"""The benchmark on images, with a ResNet of toy widths."""

import sys

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import save_file
from torch import nn

from coastlock.errors import CoastlockError, InputError
from coastlock_training.benchmark import images
from coastlock_training.benchmark.data import Scenes, domain_paths
from coastlock_training.benchmark.plan import Benchmark
from coastlock_training.benchmark.studies import DEFAULT, STUDIES, Study
from coastlock_training.resnet import ResNet
from coastlock_training.train import train


def unit(inputs, outputs, kernel, stride=1):
    norm = nn.BatchNorm2d(outputs).eval()
    for values in (norm.running_var, norm.weight.data):
        values.uniform_(0.5, 1.5)
    norm.running_mean.normal_(0, 0.1)
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    nn.init.kaiming_normal_(convolution.weight)
    return convolution, norm


class Block(nn.Module):
    def __init__(self, inputs, outputs, stride):
        super().__init__()
        self.conv1, self.bn1 = unit(inputs, 4, 1)
        self.conv2, self.bn2 = unit(4, 4, 3, stride)
        self.conv3, self.bn3 = unit(4, outputs, 1)
        changes = inputs != outputs
        self.downsample = nn.Sequential(*unit(inputs, outputs, 1, stride) if changes else ())

    def forward(self, x):
        y = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu())).relu()
        return (self.bn3(self.conv3(y)) + self.downsample(x)).relu()


@pytest.fixture
def reference():
    torch.manual_seed(0)
    model = nn.Sequential()
    model.conv1, model.bn1 = unit(3, 6, 7, 2)
    model.relu, model.pool = nn.ReLU(), nn.MaxPool2d(3, 2, 1)
    for stage, width in enumerate((8, 10, 12, 14), start=1):
        blocks = Block(width - 2, width, min(stage, 2)), Block(width, width, 1)
        model.add_module(f"layer{stage}", nn.Sequential(*blocks))
    return model


@pytest.fixture
def backbone(reference, tmp_path):
    save_file(reference.state_dict(), tmp_path / "toy.safetensors")
    return tmp_path / "toy.safetensors"


@pytest.fixture
def paths(tmp_path, monkeypatch):
    monkeypatch.setattr(images, "SIDE_PIXELS", 16)
    rng = np.random.default_rng(0)
    for domain, spell in (("a", str.lower), ("b", str.title), ("c", str.lower)):
        for kind, colour in (("forest", (30, 160, 30)), ("beach", (220, 200, 140))):
            (folder := tmp_path / "scenes" / domain / spell(kind)).mkdir(parents=True)
            (folder / "Thumbs.db").touch()
            for number in range(4):
                pixels = rng.normal(colour, 8, (20, 24, 3)).astype(np.uint8)
                Image.fromarray(pixels).save(folder / f"{number}.PNG")
    return domain_paths([tmp_path / "scenes"])


def first_run(data, folder, steps):
    study = Study("", STUDIES["comparison"].treatment, [DEFAULT])
    settings = [{"schedule": {"steps": steps, "batch": 4}}]
    return Benchmark(data, folder, 1, settings).runs(study, DEFAULT)[0][0]


def test_the_backbone_computes_what_torchs_own_layers_do(reference, backbone):
    pictures = torch.randn(2, 64, 64, 3)
    pooled = reference(pictures.permute(0, 3, 1, 2)).mean((2, 3))
    expected = pooled / pooled.square().mean(1, keepdim=True).sqrt()
    found = ResNet(backbone)(pictures.view(2, 1, -1))[:, 0]
    torch.testing.assert_close(found, expected, rtol=1e-3, atol=1e-4)


def test_pixels_are_scaled_as_imagenets(tmp_path):
    Image.new("RGBA", (9, 5), (255, 0, 51, 255)).save(tmp_path / "a.png")
    pixels = images.read_pixels([tmp_path / "a.png"]).reshape(224, 224, 3)
    np.testing.assert_allclose(pixels[7, 9], [2.2489, -2.0357, -0.9156], atol=2e-3)


def test_frozen_features_are_computed_once_and_tell_the_classes(paths, backbone, tmp_path):
    data = Scenes.read(paths, backbone, tmp_path / "cache", fine_tune=False)
    written = {path: path.stat().st_mtime_ns for path in (tmp_path / "cache").iterdir()}
    assert Scenes.read(paths, backbone, tmp_path / "cache", False).fingerprint == data.fingerprint
    assert {path: path.stat().st_mtime_ns for path in (tmp_path / "cache").iterdir()} == written
    outcome = first_run(data, tmp_path, steps=80).perform(data)
    assert outcome.scores.recall == {"beach": 1, "forest": 1}

    Image.new("RGB", (8, 8)).save(paths[0] / "beach" / "0.PNG")
    assert Scenes.read(paths, backbone, tmp_path / "cache", False).fingerprint != data.fingerprint


def test_fine_tuning_moves_both_backbones_but_not_their_statistics(paths, backbone, tmp_path):
    data = Scenes.read(paths, backbone, tmp_path / "cache", fine_tune=True)
    run = first_run(data, tmp_path, steps=3)
    front_end, domains = data.prepared(run.config, 1)
    network, start = train(run.arrange(domains)[0], front_end, run.config).network, ResNet(backbone)
    for extractor in (network.shared, network.weighted[0]):
        assert 0 < (extractor.backbone.stem.kernels - start.stem.kernels).abs().max() < 1e-3
        assert torch.equal(extractor.backbone.stem.mean, start.stem.mean)
    assert run.perform(data).scores.cells == 8


def test_faults_in_the_images_or_the_weights_are_named(paths, backbone, tmp_path):
    def refused(message, weights=backbone):
        with pytest.raises(InputError, match=message):
            Scenes.read(paths, weights, tmp_path / "cache", fine_tune=False)

    refused("0.PNG is not a ResNet-50", paths[1] / "Beach" / "0.PNG")
    Image.new("I;16", (8, 8)).save(paths[0] / "beach" / "0.PNG")
    refused("0.PNG has more than 8 bits")
    (paths[0] / "beach" / "0.PNG").write_text("not an image")
    refused("0.PNG cannot be read")
    (paths[2] / "beach").rename(paths[2] / "shore")
    refused(r"\['forest', 'shore'\]; expected \['beach', 'forest'\]")


def test_without_the_aerial_extra_one_line_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(CoastlockError, match=r"^images need --backbone.*pip install .*aerial\]'$"):
        images.download_backbone()
