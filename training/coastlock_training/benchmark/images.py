"""Domains of images, a folder for each class, and what an ImageNet ResNet-50 sees in them."""

import hashlib
import inspect
import io
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image, ImageOps

from coastlock.dwell.types import Floats
from coastlock.errors import CoastlockError, InputError
from coastlock.system.files import write_atomically
from coastlock_training.resnet import ResNet

BACKBONE = "timm/resnet50.a1_in1k"
SIDE_PIXELS = 224

Pixels = NDArray[np.float16]  # [image, 1, (row, column, colour)]

_SUFFIXES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp"}
_IMAGENET_MEAN, _IMAGENET_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_BATCH = 8


def images_by_class(domain: Path) -> dict[str, list[Path]]:
    """Empty unless the domain is a folder of folders of images."""
    classes: dict[str, list[Path]] = {}
    for file in sorted(domain.glob("[!.]*/[!.]*")):
        if file.suffix.lower() in _SUFFIXES:
            classes.setdefault(file.parent.name.casefold(), []).append(file)
    return classes


def read_pixels(files: Sequence[Path]) -> Pixels:
    """Resized as in the paper, and scaled as the backbone learned them."""
    pixels = np.empty((len(files), 1, 3 * SIDE_PIXELS**2), np.float16)
    for row, file in zip(pixels, files, strict=True):
        try:
            with Image.open(file) as image:
                if image.mode.startswith(("I", "F")):  # Pillow would clip these to white
                    raise InputError(f"{file} has more than 8 bits a pixel; save it with 8")
                upright = ImageOps.exif_transpose(image).convert("RGB")
        except (OSError, Image.DecompressionBombError) as error:
            raise InputError(f"{file} cannot be read as an image: {error}") from error
        colours = np.asarray(upright.resize((SIDE_PIXELS, SIDE_PIXELS))) / 255
        row[:] = ((colours - _IMAGENET_MEAN) / _IMAGENET_SPREAD).ravel()
    return pixels


def download_backbone() -> Path:
    if not find_spec("huggingface_hub"):
        raise CoastlockError(
            "images need --backbone, or the [aerial] extra; in a clone: pip install '.[aerial]'"
        )
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(BACKBONE, "model.safetensors"))
    except OSError as error:
        raise CoastlockError(f"cannot download {BACKBONE}; give --backbone: {error}") from error


@torch.no_grad()
def frozen_features(pixels: Pixels, backbone: Path, cache: Path) -> Floats:
    """[image, 1, feature], computed once for these images, weights and code."""
    digest = hashlib.sha256(pixels.data)
    digest.update(backbone.read_bytes() + Path(inspect.getfile(ResNet)).read_bytes())
    path = cache / f"{digest.hexdigest()[:16]}.npy"
    if not path.exists():
        network = ResNet(backbone)
        parts = [network(part.float()) for part in torch.split(torch.from_numpy(pixels), _BATCH)]
        np.save(content := io.BytesIO(), torch.cat(parts).numpy())
        cache.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content.getvalue())
    features: Floats = np.load(path)
    return features
