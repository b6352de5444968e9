"""Log in to one hop: keys first, then passphrases, then a password. What worked is tried first next time."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import paramiko

from ...logs.text import plain
from ..remote import Ask, HostError, Question
from .attempt import LINK_ERRORS
from .config import Hop
from .keyring import TRIES, Keyring, LockedKeyError, agent_keys, public_half

_MAX_PROMPTS = 8


class Login:
    def __init__(self, hop: Hop, keyring: Keyring) -> None:
        self._hop, self._keyring = hop, keyring
        self._good_key: bytes | None = None
        self._answers: dict[str, str] = {}  # by prompt; in memory only, to reconnect with
        self._unanswered: list[tuple[str, bool]] = []

    def run(self, dial: Callable[[], paramiko.Transport], ask: Ask) -> paramiko.Transport:
        """Dials again if the server hangs up between attempts: some do after one, OpenSSH after six."""
        session = _Session(dial)
        offered: list[str] = []
        with agent_keys(self._hop.agent_socket) as in_agent:
            ready, locked = self._keys(in_agent)
            for name, key in ready:
                offered.append(name)
                if self._offer(session, key):
                    return session.transport
        if session.passes(lambda transport: transport.auth_none(self._hop.user)):
            return session.transport
        still_locked = []
        for path in locked if "publickey" in session.allowed else ():
            if (unlocked := self._keyring.unlock(path, ask)) is None:
                still_locked.append(path)
                continue
            offered.append(path.name)
            if self._offer(session, unlocked):
                return session.transport
        has_password = bool({"password", "keyboard-interactive"} & set(session.allowed))
        was_asked = has_password and self._type_password(session, ask)
        if session.transport.is_authenticated():
            return session.transport
        for path in () if was_asked else self._hop.named_keys:
            self._keyring.check(path)  # a pasted line may name a key that is neither here nor needed
        raise self._refusal(offered, still_locked, has_password=has_password, was_asked=was_asked)

    def _keys(self, in_agent: Sequence[paramiko.PKey]) -> tuple[list[tuple[str, paramiko.PKey]], list[Path]]:
        """Those that can be offered at once, and the files that need a passphrase."""
        spare = {key.asbytes(): key for key in in_agent}
        ready, locked = [], []
        for path in dict.fromkeys(self._hop.keys):
            if twin := spare.pop(public_half(path) or b"", None):
                ready.append((path.name, twin))
                continue
            try:
                ready.append((path.name, self._keyring.load(path)))
            except LockedKeyError:
                locked.append(path)
            except HostError:
                continue  # most of ssh's default files do not exist
        if not self._hop.only_these_keys:
            ready += [("ssh-agent", key) for key in spare.values()]
        return sorted(ready, key=lambda each: each[1].asbytes() != self._good_key), locked

    def _offer(self, session: "_Session", key: paramiko.PKey) -> bool:
        if "publickey" not in session.allowed:
            return False
        if is_in := session.passes(lambda transport: transport.auth_publickey(self._hop.user, key)):
            self._good_key = key.asbytes()
        return is_in

    def _type_password(self, session: "_Session", ask: Ask) -> bool:
        """Returns whether the user gave any. Nothing is asked while the server waits, since it would not."""
        is_plain, wrong, was_asked = "password" in session.allowed, 0, False
        for _ in range(TRIES * _MAX_PROMPTS):
            self._unanswered = []
            if is_plain and "Password:" not in self._answers:
                self._unanswered = [("Password:", False)]
            elif session.passes(partial(self._send_answers, is_plain=is_plain)):
                break
            elif not self._unanswered:
                wrong, self._answers = wrong + 1, {}
                if wrong == TRIES:
                    break
            for prompt, is_echoed in self._unanswered:
                lines = (f"{self._hop.label} did not accept that.",) * bool(wrong and was_asked)
                text = (
                    f"Password for {self._hop.label}:" if is_plain else f"{self._hop.label}: {plain(prompt)}"
                )
                if not (answer := ask(Question("password", lines, text[:200].strip(), not is_echoed))):
                    return was_asked
                self._answers[prompt], was_asked = answer, True
        return was_asked

    def _send_answers(self, transport: paramiko.Transport, *, is_plain: bool) -> object:
        def respond(title: str, instructions: str, prompts: list[tuple[str, bool]]) -> list[str]:
            self._unanswered = [each for each in prompts[:_MAX_PROMPTS] if each[0] not in self._answers]
            if self._unanswered:
                raise _UnansweredError
            return [self._answers.get(prompt, "") for prompt, _ in prompts]

        with suppress(_UnansweredError):
            if is_plain:
                return transport.auth_password(self._hop.user, self._answers["Password:"])
            return transport.auth_interactive(self._hop.user, respond)
        return None

    def _refusal(
        self, offered: list[str], locked: list[Path], *, has_password: bool, was_asked: bool
    ) -> HostError:
        who, keys = self._hop.label, ", ".join(dict.fromkeys(offered))
        if was_asked:
            return HostError(f"{who} refused the password", "check it and the user", is_refusal=True)
        if locked:
            cause = f"the key {locked[0]} is locked with a passphrase"
            return HostError(
                cause, "give it when asked, which needs a terminal, or run ssh-add", is_refusal=True
            )
        cause = f"{who} refused your key ({keys})" if keys else f"no SSH key was found for {who}"
        remedy = "name the right one with -i KEY, and check the user"
        return HostError(cause, remedy + ", or type a password in a terminal" * has_password, is_refusal=True)


class _UnansweredError(Exception):
    """Ends the connection, rather than give the server a wrong answer."""


class _Session:
    def __init__(self, dial: Callable[[], paramiko.Transport]) -> None:
        self._dial = dial
        self.transport = dial()
        self.allowed = ["publickey"]
        self._is_fresh = True

    def passes(self, attempt: Callable[[paramiko.Transport], object]) -> bool:
        while True:
            if not self.transport.is_active():
                self.transport, self._is_fresh = self._dial(), True
            was_fresh, self._is_fresh = self._is_fresh, False
            try:
                still_needed = attempt(self.transport)
                if isinstance(still_needed, list) and still_needed:
                    self.allowed = still_needed
                return self.transport.is_authenticated()
            except paramiko.BadAuthenticationType as error:
                self.allowed = list(error.allowed_types)
                return False
            except LINK_ERRORS:
                if self.transport.is_active():
                    return False
                if was_fresh:
                    raise
