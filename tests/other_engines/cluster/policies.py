#!/usr/bin/python3
"""Stands in for a network plugin that enforces NetworkPolicy, by writing the cluster's policies as nftables rules.

It knows pod selectors and port numbers only. While /run/node/ignore-policies exists it enforces nothing, as many
clusters do.
"""

import json
import os
import ssl
import subprocess
import threading
from contextlib import suppress
from pathlib import Path
from urllib.request import Request, urlopen

NODE = Path("/run/node")
PODS, POLICIES = "api/v1/pods", "apis/networking.k8s.io/v1/networkpolicies"
TLS = ssl.create_default_context(cafile=NODE / "cert.pem")
# For each direction: the policy's name for the peers, and the packet's fields for the pod and its peer.
DIRECTIONS = {"egress": ("to", "saddr", "daddr"), "ingress": ("from", "daddr", "saddr")}


def get(path):
    headers = {"Authorization": f"Bearer {(NODE / 'token').read_text().strip()}"}
    return urlopen(Request(f"https://127.0.0.1:{os.environ['API_PORT']}/{path}", headers=headers), context=TLS)


def selected(pods, policy, selector):
    def matches(labels):
        return selector.get("matchLabels", {}).items() <= labels.items() and all(
            each["key"] in labels if each["operator"] == "Exists" else labels.get(each["key"]) in each["values"]
            for each in selector.get("matchExpressions", ())
        )

    near = [pod["metadata"] | pod["status"] for pod in pods]
    near = [pod for pod in near if pod["namespace"] == policy["metadata"]["namespace"]]
    return {pod["podIP"] for pod in near if matches(pod.get("labels", {}))}


def chain(direction, pods, policies):
    peers_key, own, other = DIRECTIONS[direction]
    unselected, lines = {pod["status"]["podIP"] for pod in pods}, []
    for policy in (each for each in policies if direction.capitalize() in each["spec"]["policyTypes"]):
        addresses = selected(pods, policy, policy["spec"]["podSelector"])
        unselected -= addresses
        for rule in policy["spec"].get(direction, ()):
            peers = [
                f"ip {other} {address}"
                for peer in rule.get(peers_key, ())
                for address in selected(pods, policy, peer["podSelector"])
            ]
            ports = [f"{each['protocol'].lower()} dport {each['port']}" for each in rule.get("ports", ())]
            lines += [
                f"ip {own} {address} {peer} {port} return"
                for address in addresses
                for peer in (peers if peers_key in rule else [""])
                for port in ports or [""]
            ]
    lines += [f"ip {own} {address} return" for address in unselected]
    return "\n".join([f"chain {direction} {{", *lines, f"ip {own} 10.244.0.0/24 drop", "}"])


def rules():
    empty = "table ip policies\ndelete table ip policies\n"
    if (NODE / "ignore-policies").exists():
        return empty
    pods = [pod for pod in json.load(get(PODS))["items"] if pod["status"].get("podIP")]
    policies = json.load(get(POLICIES))["items"]
    known = "priority filter; ct state established,related accept;"
    return (
        f"{empty}table ip policies {{\n"
        + "".join(f"{chain(direction, pods, policies)}\n" for direction in DIRECTIONS)
        + f"chain through {{ type filter hook forward {known} jump egress; jump ingress; }}\n"
        + f"chain to_node {{ type filter hook input {known} jump egress; }}\n}}\n"
    )


def main():
    changed, written = threading.Event(), ""

    def watch(path):
        while True:
            with suppress(OSError):
                for _ in get(f"{path}?watch=1"):
                    changed.set()

    for path in (PODS, POLICIES):
        threading.Thread(target=watch, args=(path,), daemon=True).start()
    while changed.wait():
        changed.clear()
        if (text := rules()) != written:
            subprocess.run(["nft", "-f", "-"], input=text, text=True, check=True)
            written = text


if __name__ == "__main__":
    main()
