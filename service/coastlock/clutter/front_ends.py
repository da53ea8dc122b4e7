"""The front ends that a manifest can name. Each has `shape` (channels, bins) and `prepare`."""

from typing import Annotated

from pydantic import Field

from coastlock.clutter.bragg import BraggFrontEnd
from coastlock.clutter.features import FeaturesFrontEnd
from coastlock.clutter.paper import PaperFrontEnd

FrontEnd = Annotated[BraggFrontEnd | PaperFrontEnd | FeaturesFrontEnd, Field(discriminator="name")]
