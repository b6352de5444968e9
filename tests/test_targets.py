"""From what the user typed to the machines to log in to."""

import shutil

import pytest

from podmon.cli.attach import is_path
from podmon.cli.remote import with_ssh_lines_joined
from podmon.hosts import HostError
from podmon.hosts.remote import Forward
from podmon.hosts.ssh import config
from podmon.hosts.ssh.config import resolve
from podmon.hosts.ssh.target import parse_forward, parse_target
from support.needs import need


@pytest.mark.parametrize(
    ("text", "user", "name", "port"),
    [
        ("pod", None, "pod", None),
        ("203.0.113.7:22114", None, "203.0.113.7", 22114),
        (" ubuntu@gpu-1.example.com:22\n", "ubuntu", "gpu-1.example.com", 22),
        ("me@corp.example@pod", "me@corp.example", "pod", None),
        ("2001:db8::22", None, "2001:db8::22", None),
        ("me@[2001:db8::1]:2222", "me", "2001:db8::1", 2222),
        ("me@[203.0.113.7]:22", "me", "203.0.113.7", 22),  # as ssh -G prints a jump host
        ("[fe80::1%eth0]", None, "fe80::1%eth0", None),
        ("ssh://root@203.0.113.7:41234/", "root", "203.0.113.7", 41234),
        ("ssh root@203.0.113.7 -p 22114 -i key", "root", "203.0.113.7", 22114),
        ("$ ssh -p41234 -l me -tt -A 203.0.113.7", "me", "203.0.113.7", 41234),
        ("ssh -vp 5 \\\n pod", None, "pod", 5),
        ("ssh abc123-64411a2b@ssh.runpod.io -i ~/.ssh/id_ed25519", "abc123-64411a2b", "ssh.runpod.io", None),
    ],
)
def test_forms_of_a_host(text, user, name, port):
    target = parse_target(text)
    assert (target.user, target.name, target.port) == (user, name, port)


def test_a_pasted_line_keeps_its_keys_forwards_and_options():
    target = parse_target(r'ssh -i C:\Users\me\key -i "my key" pod -L 8080:localhost:80 -J gate -o User=me')
    assert target.keys == (r"C:\Users\me\key", "my key")
    assert target.forwards == (Forward(8080, "localhost", 80, is_required=False),)
    assert target.options == (("-J", "gate"), ("-o", "User=me"))


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "not a host"),
        ("-oProxyCommand=id", "not a host"),
        ("$(id)", "not a host"),
        ("a;b", "not a host"),
        ("`id`@pod", "not a user"),
        ("@pod", "not a host"),
        ("pod:", "not a port"),
        ("pod:0", "not a port"),
        ("pod:65536", "not a port"),
        ("pod:２２", "not a port"),
        ("pod:/workspace/train.log", "pod /workspace/train.log"),
        ("me@pod:22:~/a.log", "pod:22 ~/a.log"),
        ("[$(id)]:22", "not a host"),
        ("root:hunter2@pod", "password does not belong"),
        ("root:hunter2@p d", "not a host"),
        ("ssh", "names no host"),
        ("ssh pod nvidia-smi", "command to run"),
        ("ssh pod -p", "no value"),
        ("ssh 'pod", "unclosed quote"),
    ],
)
def test_what_is_no_host(text, complaint):
    with pytest.raises(HostError, match=complaint) as refusal:
        parse_target(text)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "forward"),
    [
        ("8000", Forward(8000, "localhost", 8000)),
        ("9000:8000", Forward(9000, "localhost", 8000)),
        ("9000:10.0.0.2:8000", Forward(9000, "10.0.0.2", 8000)),
        ("127.0.0.1:9000:[::1]:8000", Forward(9000, "::1", 8000)),
    ],
)
def test_forms_of_a_forward(text, forward):
    assert parse_forward(text) == forward


@pytest.mark.parametrize(
    "text", ["0.0.0.0:1:localhost:2", "*:1:localhost:2", ":1:localhost:2", "http", "0", ""]
)
def test_what_is_not_forwarded(text):
    with pytest.raises(HostError):
        parse_forward(text)


def test_hosts_are_told_from_paths():
    paths = ["train.log", "out/", "/a", ".", "~", "./runs", "X.JSONL", "my run", "$(id)", "a.csv"]
    hosts = ["pod", "gpu.example.com", "1.2.3.4:22", "me@log", "::1", "ssh a -i ~/.ssh/k", "ssh://a:1/"]
    assert [word for word in paths + hosts if is_path(word)] == paths


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("attach ssh a -p 1 -i k x.log --rate 2", ["attach", "ssh a -p 1 -i k", "x.log", "--rate", "2"]),
        ("attach ssh -p 1 a ssh b -tp 2 c", ["attach", "ssh -p 1 a", "ssh b -tp 2", "c"]),
        ("status --host ssh a -p 1 --json", ["status", "--host", "ssh a -p 1", "--json"]),
        ("watch ssh a", ["watch", "ssh", "a"]),
    ],
)
def test_an_ssh_line_needs_no_quotes(typed, words):
    assert with_ssh_lines_joined(typed.split()) == words


@pytest.fixture(params=["ssh -G", "without ssh"])
def configure(request, dot_ssh, monkeypatch):
    need(shutil.which("ssh"), "ssh is not installed")
    if request.param == "without ssh":
        monkeypatch.setenv("PATH", "")
    return (dot_ssh / "config").write_text


def labels(text):
    return [hop.label for hop in resolve(parse_target(text))]


def test_an_alias_with_its_keys_and_jump_hosts(configure, dot_ssh):
    configure(
        'Host pod\n HostName 10.0.0.2\n Port 2200\n User me\n IdentityFile "~/.ssh/%h key"\n'
        " ProxyJump a,you@b:7\nHost a\n User gate\n ProxyJump far@c\n"
    )
    assert labels("pod") == ["far@c:22", "gate@a:22", "you@b:7", "me@10.0.0.2:2200"]
    assert resolve(parse_target("pod"))[-1].keys == (dot_ssh / "10.0.0.2 key",)
    assert labels("x@pod:9")[-1] == "x@10.0.0.2:9"


def test_jump_hosts_by_address(configure):
    configure("")
    assert labels("ssh -J a@10.0.0.1,b@10.0.0.2:2,c@[::1]:3 d@pod") == [
        "a@10.0.0.1:22",
        "b@10.0.0.2:2",
        "c@[::1]:3",
        "d@pod:22",
    ]
    assert labels("ssh -J a@10.0.0.1:5 d@pod") == ["a@10.0.0.1:5", "d@pod:22"]


def test_a_loop_of_jump_hosts_is_refused(configure):
    configure("Host a\n ProxyJump b\nHost b\n ProxyJump a\n")
    with pytest.raises(HostError, match="loop"):
        labels("a")


def test_host_and_port_means_root_unless_a_user_is_configured(configure):
    configure("Host set\n User ubuntu\n")
    assert labels("unset:22") + labels("set:22") == ["root@unset:22", "ubuntu@set:22"]
    assert labels("unset") == labels("ssh unset -p 22") == [f"{config.local_user()}@unset:22"]


def test_a_configured_user_counts_even_if_it_is_the_local_one(configure):
    configure(f"Host set\n User {config.local_user()}\n")
    assert labels("set:22") == [f"{config.local_user()}@set:22"]
    assert config.sets_user(parse_target("set:22"))
    assert not config.sets_user(parse_target("unset:22"))


def test_include_is_followed_and_a_mistake_is_named(dot_ssh):
    need(shutil.which("ssh"), "ssh is not installed")
    (dot_ssh / "pods").write_text("Host pod\n HostName 10.0.0.9\n User me\n")
    (dot_ssh / "config").write_text(f"Include {dot_ssh}/pods\n")
    assert labels("pod") == ["me@10.0.0.9:22"]
    (dot_ssh / "pods").write_text("Hots pod\n")
    with pytest.raises(HostError, match=r"pods.* line 1.*hots"):
        labels("pod")
