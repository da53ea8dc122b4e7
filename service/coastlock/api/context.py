"""What a route can reach from its request."""

from dataclasses import dataclass, field

from starlette.requests import Request

from coastlock.api.budget import Budget, Claim
from coastlock.api.guard import Guard
from coastlock.api.lanes import Lanes
from coastlock.runtime.engine import Engine
from coastlock.settings import MIB, Settings


class Service:
    """The parts that last as long as the process."""

    def __init__(self, settings: Settings, engine: Engine, guard: Guard) -> None:
        self.settings = settings
        self.engine = engine
        self.guard = guard
        self.budget = Budget(settings.max_in_flight_mib * MIB)
        self.lanes = Lanes(engine.health)


@dataclass
class Exchange:
    """The parts that last as long as one request."""

    claim: Claim
    stage_seconds: dict[str, float] = field(default_factory=dict)  # sent as Server-Timing


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


def exchange_of(request: Request) -> Exchange:
    exchange: Exchange = request.scope["coastlock.exchange"]
    return exchange
