"""Which IP addresses are public. The proxy runs this inside containers, so it imports only the standard library."""

import ipaddress

_NAT64 = ipaddress.ip_network("64:ff9b::/96")
# In a public range, but it is the host agent of every Azure machine.
_CLOUD_AGENT = ipaddress.ip_address("168.63.129.16")


def is_public(text: str) -> bool:
    address = ipaddress.ip_address(text.partition("%")[0])
    if isinstance(address, ipaddress.IPv6Address):
        inner = ipaddress.IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else address.ipv4_mapped
        if inner or address.sixtofour:
            return is_public(str(inner or address.sixtofour))
        if address.is_site_local or address.is_reserved:
            return False
    return address.is_global and not address.is_multicast and address != _CLOUD_AGENT
