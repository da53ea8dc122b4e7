"""The learning methods, a file each. All train the same network in the same loop."""

from coastlock_training.config import MethodName
from coastlock_training.methods.adgn import Adgn
from coastlock_training.methods.base import Method
from coastlock_training.methods.bpl import Bpl
from coastlock_training.methods.camsda_rmm import CamsdaRmm
from coastlock_training.methods.cdn import Cdn
from coastlock_training.methods.dada import Dada
from coastlock_training.methods.dan import Dan
from coastlock_training.methods.dann import Dann
from coastlock_training.methods.ddc import Ddc
from coastlock_training.methods.dfgn import Dfgn
from coastlock_training.methods.dsdgn import Dsdgn
from coastlock_training.methods.erm import Erm
from coastlock_training.methods.msadgn import Msadgn

METHODS: dict[MethodName, type[Method]] = {
    "erm": Erm,
    "ddc": Ddc,
    "dan": Dan,
    "dann": Dann,
    "dsdgn": Dsdgn,
    "dfgn": Dfgn,
    "bpl": Bpl,
    "adgn": Adgn,
    "msadgn": Msadgn,
    "cdn": Cdn,
    "camsda-rmm": CamsdaRmm,
    "dada": Dada,
}
