"""The learning methods, a file each. All train the same network in the same loop."""

from coastlock_training.config import MethodName
from coastlock_training.methods.base import Method
from coastlock_training.methods.erm import Erm
from coastlock_training.methods.msadgn import Msadgn

METHODS: dict[MethodName, type[Method]] = {
    "erm": Erm,
    "msadgn": Msadgn,
}
