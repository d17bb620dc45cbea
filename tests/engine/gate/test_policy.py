"""The gate's policy is judged with a stand-in resolver, so no address here is ever connected to."""

import pytest

from sealrun.engine.gate.policy import Policy, matches

PUBLIC = "93.184.215.14"


def outcome_for(policy, host, *addresses, port=443):
    return policy.decide(host, port, lambda *_: list(addresses))[0]


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "10.1.2.3",
        "172.17.0.1",
        "192.168.0.1",
        "169.254.169.254",
        "100.100.100.200",
        "168.63.129.16",
        "0.0.0.0",
        "224.0.0.1",
        "::1",
        "::",
        "fe80::1%eth0",
        "fd00:ec2::254",
        "fec0::1",
        "::ffff:127.0.0.1",
        "::127.0.0.1",
        "64:ff9b::a00:1",
        "2002:7f00:1::",
    ],
)
def test_an_address_that_is_not_public_needs_a_grant(address):
    assert outcome_for(Policy(["*"], []), "name.invalid", PUBLIC) == "allowed"
    assert outcome_for(Policy(["*"], []), "name.invalid", PUBLIC, address) == "private"
    assert outcome_for(Policy(["*"], ["name.invalid"]), "name.invalid", address) == "allowed"


def test_a_grant_covers_its_port_or_network_alone():
    policy = Policy(["*"], ["registry.invalid:443", "10.1.0.0/16"])
    assert outcome_for(policy, "registry.invalid", "10.9.9.9", port=22) == "private"
    assert outcome_for(policy, "other.invalid", "10.1.2.3") == "allowed"
    assert outcome_for(policy, "other.invalid", "10.2.2.3") == "private"


def test_a_denied_name_is_not_even_resolved():
    assert Policy(["a.invalid"], ["*"]).decide("data.b.invalid", 443, lambda *_: pytest.fail("resolved")) == (
        "denied",
        [],
    )


@pytest.mark.parametrize(
    ("pattern", "host", "expected"),
    [
        ("*.a.invalid", "x.a.invalid", True),
        ("*.a.invalid", "xa.invalid", False),
        ("a.invalid", "a.invalid.b.invalid", False),
        ("A.invalid:443", "a.invalid", True),
        ("[::1]:443", "::1", True),
        ("::1", "::1", True),
    ],
)
def test_patterns(pattern, host, expected):
    assert matches([pattern], host, 443) is expected
