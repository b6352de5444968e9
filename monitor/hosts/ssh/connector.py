"""From a Target to a running agent: dial, then try each route until one starts Python."""

from dataclasses import dataclass

import paramiko

from ..remote import Ask, HostError
from .attempt import LINK_ERRORS, Attempt
from .dial import Dialer, Trust
from .launch import AskedAtLoginError, LaunchError, NoPythonError, Route, StuckInTmuxError, launch
from .target import Target

_TERMINAL_ONLY = ("ssh.runpod.io",)


@dataclass(frozen=True, slots=True)
class Timing:
    """In seconds."""

    beat: float = 1.0  # between two heartbeats of the agent
    silence: float = 7.0  # without one, after which the link counts as down
    untold: float = 60.0  # without a word from us, after which the agent exits
    connect: float = 10.0  # for each step of connecting
    reply: float = 30.0
    retries: tuple[float, ...] = (0.2, 1.0, 2.0, 4.0, 8.0, 15.0)  # the last is repeated
    steady: float = 10.0  # a connection that lasted this long starts the retries afresh


class Connector:
    def __init__(self, target: Target, trust: Trust, timing: Timing) -> None:
        self._target, self._timing = target, timing
        self._dialer = Dialer(target, trust, timing.connect)
        self._good_route: Route | None = None

    @property
    def user(self) -> str | None:
        return self._dialer.hop.user if self._dialer.hop else None

    def connect(self, attempt: Attempt, ask: Ask) -> tuple[paramiko.Transport, paramiko.Channel]:
        transport, place = self._dialer.dial(attempt, ask), self._target.label
        said, no_python = "", None
        for route in self._routes():
            if route is Route.FULL_TERMINAL and no_python:
                break
            if not transport.is_active():  # a proxy may hang up on a client that asks for no terminal
                transport = self._dialer.dial(attempt, ask)
            attempt.allow(2 * self._timing.connect)
            try:
                channel = launch(transport, route, 1.5 * self._timing.connect)
            except LaunchError as error:
                said = str(error) or said
            except NoPythonError as error:  # an interactive login may have a longer PATH
                no_python = no_python or error
            except AskedAtLoginError as error:
                cause = f'the login to {place} asks "{error}"'
                raise HostError(
                    cause, "turn that question off in its start-up files", is_final=True
                ) from None
            except StuckInTmuxError:
                cause = f"every login to {place} opens tmux or the like, and podmon cannot leave it"
                raise HostError(
                    cause, "turn that off (on Vast: touch ~/.no_auto_tmux)", is_final=True
                ) from None
            except LINK_ERRORS:
                if attempt.has_timed_out:
                    break
            else:
                self._good_route = route
                return transport, channel
        raise _failure(
            place, said, no_python, is_link_lost=attempt.has_timed_out or not transport.is_active()
        )

    def _routes(self) -> list[Route]:
        """Once a route has worked, a failure is the link's, and no reason to type into a login shell."""
        if self._good_route is not None:
            return [self._good_route]
        is_terminal_only = self._dialer.hop is not None and self._dialer.hop.host in _TERMINAL_ONLY
        return [each for each in Route if not (is_terminal_only and each is Route.COMMAND)]


def _failure(place: str, said: str, no_python: NoPythonError | None, *, is_link_lost: bool) -> HostError:
    if no_python and no_python.newest:
        cause = f"{place} has Python {no_python.newest}, and podmon needs 3.10 or newer there"
        return HostError(cause, "put a newer python3 on its PATH", is_refusal=True)
    if no_python:
        return HostError(f"{place} has no python3", "install it there: apt install python3", is_refusal=True)
    if is_link_lost and not said:
        return HostError(f"the connection to {place} was lost while starting", "try again")
    words = f' (it said "{said}")' if said else ""
    return HostError(f"{place} lets you in but gives no shell{words}", "check that ssh gives you one there")
