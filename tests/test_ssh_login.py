"""Keys, passwords, host keys and jump hosts, against a real sshd."""

import os
import pwd
import socket
import subprocess
from dataclasses import replace

import pytest

from podmon.hosts import HostError
from relay import Relay
from sshd import USER, free_port, library, make_key
from support import logs
from support.hosts import wait_until
from support.needs import need
from support.ssh import QUICK, Person, attached, host_of, reads_a_log, trust
from terminal import PODMON, Terminal

# The SHA-512 crypt of "hunter2".
PASSWORD_HASH = "$6$x$SroBrNVjKGhnyNNbI2/VTQeyNSDUkjrHWqaQW3yUJNchOjeaImz9.YpzVBqaFlHM1ZcNaSysVNTtmtO/N2cew1"


def fingerprint(key):
    return subprocess.check_output(["ssh-keygen", "-lf", key], text=True).split()[1]


def entry(pod, name=None, key=None):
    return f"{name or f'[127.0.0.1]:{pod.port}'} " + (key or pod.host_key).with_suffix(".pub").read_text()


@pytest.fixture
def ssh_agent(tmp_path_factory, monkeypatch, cleanup, dot_ssh):
    path = tmp_path_factory.mktemp("agent") / "socket"
    process = cleanup.enter_context(
        subprocess.Popen(["ssh-agent", "-D", "-a", path], stdout=subprocess.DEVNULL)
    )
    cleanup.callback(process.kill)
    wait_until(path.exists)
    monkeypatch.setenv("SSH_AUTH_SOCK", str(path))
    return lambda key: subprocess.run(["ssh-add", "-q", key], check=True)


@pytest.mark.parametrize("passphrase", ["", "pässword"])
@pytest.mark.parametrize(
    "kind",
    [("ed25519",), ("ecdsa",), ("rsa", "-b", "2048"), ("rsa", "-b", "2048", "-m", "PEM")],
    ids=" ".join,
)
def test_each_kind_of_key(pod, cleanup, tmp_path, kind, passphrase):
    key = make_key(tmp_path / "my key", kind[0], passphrase, "-a", "1", *kind[1:])
    pod.authorize(key)
    person = Person("wrong", passphrase)
    assert reads_a_log(pod, attached(pod, cleanup, person, keys=(str(key),)))
    assert person.topics == ["passphrase"] * (2 if passphrase else 0)
    assert all(each.is_secret for each in person.questions)


def test_a_default_key_is_found(pod, cleanup, dot_ssh):
    pod.authorize(make_key(dot_ssh / "id_ed25519"))
    assert reads_a_log(pod, attached(pod, cleanup, keys=()))


def test_a_locked_key_with_nobody_to_ask(pod, cleanup):
    make_key(pod.key, "ed25519", "secret", "-a", "1")
    with pytest.raises(HostError, match=r"locked with a passphrase.*ssh-add"):
        attached(pod, cleanup)


def test_a_passphrase_given_for_one_host_serves_the_others(start_pod, cleanup, tmp_path):
    key, pods, shared = (
        make_key(tmp_path / "key", "ed25519", "secret", "-a", "1"),
        [start_pod(), start_pod()],
        trust(),
    )
    hosts = [host_of(pod, cleanup, keys=(str(key),), shared=shared) for pod in pods]
    for pod, host in zip(pods, hosts, strict=True):
        pod.authorize(key)
        host.keep()
    wait_until(lambda: all(host.link().question for host in hosts))
    hosts[0].answer(hosts[0].link().question, "secret")
    assert wait_until(lambda: all(host.link().is_up for host in hosts))


def test_the_right_key_is_found_in_an_agent_with_more_than_the_server_lets_us_try(
    start_pod, cleanup, ssh_agent, tmp_path
):
    pod = start_pod(config=["MaxAuthTries 2"])
    for number in range(4):
        ssh_agent(make_key(tmp_path / f"other{number}"))
    ssh_agent(pod.key)
    assert reads_a_log(pod, attached(pod, cleanup, keys=()))


def test_a_locked_key_that_the_agent_holds_needs_no_passphrase(pod, cleanup, ssh_agent, dot_ssh, monkeypatch):
    ssh_agent(pod.key)
    subprocess.run(["ssh-keygen", "-qp", "-a", "1", "-P", "", "-N", "secret", "-f", pod.key], check=True)
    (dot_ssh / "config").write_text(f"IdentitiesOnly yes\nIdentityAgent {os.environ['SSH_AUTH_SOCK']}\n")
    monkeypatch.delenv("SSH_AUTH_SOCK")
    person = Person()
    assert reads_a_log(pod, attached(pod, cleanup, person))
    assert person.questions == []
    with pytest.raises(HostError, match="no SSH key"):
        attached(pod, cleanup, keys=())


def test_a_wrong_key_is_named(pod, cleanup, tmp_path):
    with pytest.raises(HostError, match=r"refused your key \(other\); name the right one with -i"):
        attached(pod, cleanup, keys=(str(make_key(tmp_path / "other")),))


@pytest.fixture(params=["password", "keyboard-interactive"])
def pod_with_password(request, start_pod, tmp_path):
    """sshd is shown a passwd file and a PAM service of the test's own."""
    names = ("libnss_wrapper.so", "libpam_wrapper.so", "pam_wrapper/pam_matrix.so")
    nss, pam, matrix = (need(library(name), f"{name} is not installed") for name in names)
    users = [
        (each.pw_name, each.pw_uid, each.pw_gid) for each in pwd.getpwall() if each.pw_name in (USER, "sshd")
    ]
    (tmp_path / "passwd").write_text(
        "".join(f"{n}:{PASSWORD_HASH}:{u}:{g}::/:/bin/sh\n" for n, u, g in users)
    )
    (tmp_path / "shadow").write_text(f"{USER}:{PASSWORD_HASH}:19000:0:99999:7:::\n")
    wrapper = ["env", "NSS_WRAPPER_GROUP=/etc/group"]
    wrapper += [f"NSS_WRAPPER_{name.upper()}={tmp_path / name}" for name in ("passwd", "shadow")]
    if request.param == "password":
        return start_pod(config=["PasswordAuthentication yes"], wrapper=[*wrapper, f"LD_PRELOAD={nss}"])
    (tmp_path / "pam").mkdir()
    (tmp_path / "secrets").write_text(f"{USER}:hunter2:sshd\n")
    stages = "".join(
        f"{stage} required {matrix} passdb={tmp_path}/secrets\n" for stage in ("auth", "account", "session")
    )
    (tmp_path / "pam" / "sshd").write_text(stages)
    wrapper = ["env", f"LD_PRELOAD={pam}", "PAM_WRAPPER=1", f"PAM_WRAPPER_SERVICE_DIR={tmp_path / 'pam'}"]
    return start_pod(config=["UsePAM yes", "KbdInteractiveAuthentication yes"], wrapper=wrapper)


def test_a_password_is_asked_again_if_wrong_and_not_for_a_reconnect(pod_with_password, cleanup):
    pod, person = pod_with_password, Person("wrong", "hunter2")
    relay = cleanup.enter_context(Relay(pod.port))
    host = attached(pod, cleanup, person, via=relay, keys=())
    assert [(each.is_secret, bool(each.lines)) for each in person.questions] == [(True, False), (True, True)]
    [agent] = pod.agents()
    relay.cut()
    wait_until(lambda: pod.agents() not in ([], [agent]) and host.link().is_up)
    assert reads_a_log(pod, host)


def test_three_wrong_passwords_or_nobody_to_ask(pod_with_password, cleanup):
    person = Person("sesame1", "sesame2", "sesame3", "hunter2")
    with pytest.raises(HostError, match="refused the password") as refusal:
        attached(pod_with_password, cleanup, person, keys=())
    assert person.answers == ["hunter2"]
    assert "sesame" not in str(refusal.value) + repr(person.questions)
    with pytest.raises(HostError, match="type a password in a terminal"):
        attached(pod_with_password, cleanup, keys=())


def test_an_unknown_host_key_is_confirmed_by_its_fingerprint_once(pod, cleanup, home):
    for person, complaint in (
        (Person(), "--accept-new"),
        (Person("no"), "did not trust"),
        (Person(""), "not trust"),
    ):
        with pytest.raises(HostError, match=complaint):
            attached(pod, cleanup, person, accept_new=False)
    assert not (home / "known_hosts").exists()
    assert "Accepted publickey" not in (pod.folder / "log").read_text()
    person = Person("yes")
    for _ in range(2):
        attached(pod, cleanup, person, accept_new=False)
    [question] = person.questions
    assert fingerprint(pod.host_key) in question.lines[-1]
    kept = (home / "known_hosts").read_text().splitlines()
    assert kept == ["# podmon known_hosts, version 1", " ".join(entry(pod).split()[:3])]


def test_a_changed_host_key_is_refused_until_the_user_says_yes(pod, start_pod, cleanup, home):
    other = start_pod()
    for each in (pod, other):
        attached(each, cleanup).close()
    old = fingerprint(pod.host_key)
    pod.restart()
    for person in (Person(), Person("y"), Person("no")):
        with pytest.raises(HostError, match="has changed"):
            attached(pod, cleanup, person, accept_new=True)
    person = Person("yes")
    assert reads_a_log(pod, attached(pod, cleanup, person))
    assert person.questions[0].lines[1:3] == (
        f"  was ED25519 {old}",
        f"  now ED25519 {fingerprint(pod.host_key)}",
    )
    kept = (home / "known_hosts").read_text().splitlines()[1:]
    assert kept == [" ".join(entry(each).split()[:3]) for each in (other, pod)]


@pytest.mark.parametrize("form", ["plain", "hashed", "pattern"])
def test_the_users_known_hosts_is_read_and_never_written(pod, cleanup, dot_ssh, home, form):
    known = dot_ssh / "known_hosts"
    known.write_text(entry(pod, "a,[127.0.0.?]:*,![127.0.0.2]:*" if form == "pattern" else None))
    if form == "hashed":
        subprocess.run(["ssh-keygen", "-qH", "-f", known], check=True, capture_output=True)
    junk = f"@cert-authority {entry(pod, '*', pod.key)}torn\n|1|!|! ssh-rsa !\n"
    junk += f"[127.0.0.1]:{pod.port} ssh-rsa A\n"
    known.write_text(text := junk + known.read_text())
    attached(pod, cleanup, accept_new=False).close()
    assert not (home / "known_hosts").exists()
    pod.restart()
    person = Person("yes")
    for _ in range(2):
        attached(pod, cleanup, person)
    assert (person.topics, known.read_text()) == (["changed host key"], text)


def test_a_host_known_by_its_second_key_has_not_changed(start_pod, cleanup, dot_ssh, tmp_path):
    second = make_key(tmp_path / "rsa", "rsa", "", "-b", "2048")
    pod = start_pod(config=[f"HostKey {second}"])
    (dot_ssh / "known_hosts").write_text(entry(pod, key=second))
    assert reads_a_log(pod, attached(pod, cleanup, accept_new=False))


def test_a_revoked_key_and_a_newer_format_are_refused(pod, cleanup, dot_ssh, home):
    (dot_ssh / "known_hosts").write_text(entry(pod) + "@revoked " + entry(pod, "*"))
    with pytest.raises(HostError, match="revoked"):
        attached(pod, cleanup, Person("yes"))
    (home / "known_hosts").write_text("# podmon known_hosts, version 2\n")
    with pytest.raises(HostError, match="upgrade podmon"):
        attached(pod, cleanup)


def test_an_alias_behind_a_jump_host_with_both_keys_checked(start_pod, cleanup, dot_ssh):
    gate, pod, person = start_pod(), start_pod(), Person("yes", "yes")
    (dot_ssh / "config").write_text(
        f"Host gate\n Port {gate.port}\n IdentityFile {gate.key}\n"
        f"Host mine\n Port {pod.port}\n IdentityFile {pod.key}\n ProxyJump gate\n"
        "Host *\n HostName 127.0.0.1\n"
    )
    host = attached(pod, cleanup, person, text="mine", keys=(), accept_new=False)
    assert reads_a_log(pod, host)
    assert [each.lines[1].split()[1] for each in person.questions] == [
        fingerprint(each.host_key) for each in (gate, pod)
    ]
    assert (host.label, gate.agents(), len(pod.agents())) == ("mine", [], 1)
    gate.__exit__()
    wait_until(lambda: not host.link().is_up)
    gate.__enter__()
    wait_until(lambda: host.link().is_up)
    pod.__exit__()
    assert wait_until(lambda: "the jump host cannot reach" in (host.link().problem or ""))


def test_a_proxy_command(start_pod, cleanup):
    gate, pod = start_pod(), start_pod()
    proxy = "ssh -F none -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null"
    proxy += f" -i {gate.key} -p {gate.port}"
    line = f"ssh {USER}@127.0.0.1 -p {pod.port} -o 'ProxyCommand={proxy} -W %h:%p 127.0.0.1'"
    assert reads_a_log(pod, attached(pod, cleanup, text=line))
    assert "Accepted publickey" in (gate.folder / "log").read_text()


def test_ipv6(start_pod, cleanup):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    port = free_port()
    pod = start_pod(config=[f"ListenAddress [::1]:{port}"])
    wait_until(lambda: f"port {port}." in (pod.folder / "log").read_text())
    assert reads_a_log(pod, attached(pod, cleanup, text=f"{USER}@[::1]:{port}"))


def test_a_port_that_never_answers(pod, cleanup):
    silent = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
    with pytest.raises(HostError, match=r"did not answer within 0\.3 s; check the address"):
        attached(
            pod, cleanup, text=f"127.0.0.1:{silent.getsockname()[1]}", timing=replace(QUICK, connect=0.3)
        )


def test_a_password_typed_in_a_terminal_is_not_shown(tmux, pod_with_password):
    pod = pod_with_password
    (pod.home / "train.log").write_text(logs.llmc(77))
    with Terminal(f"{PODMON} status train.log --host {pod.target} --accept-new") as terminal:
        terminal.wait_for("Password")
        terminal.press("hunter2", "Enter")
        assert "hunter2" not in terminal.wait_for("77 / 19,560", "exit status 0")
