"""The servers that nginx plays: the manual's, and those that people write first."""

import os
import re
from pathlib import Path

_MANUAL = Path("docs/network.md")

SERVERS = ("MANUAL", "DEFAULT")


def _from_manual(address: str, certificates: Path) -> str:
    """Only addresses and paths change."""
    (text,) = re.findall(r"```nginx\n(.*?)```", _MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    for example, actual in {
        "10.0.0.1:8030": os.environ["STANDIN_FE1"],
        "10.0.0.2:8030": os.environ["STANDIN_FE2"],
        "10.0.0.11:8040": os.environ["STANDIN_BE1"],
        "10.0.0.12:8040": os.environ["STANDIN_BE2"],
        "listen 8443": f"listen {address}",
        "/etc/nginx/tls": str(certificates),
    }.items():
        if example not in text:
            raise SystemExit(f"the configuration in {_MANUAL} no longer has {example}")
        text = text.replace(example, actual)
    for host in re.findall(r"(?:server|listen|resolver) +([^\s{;:]+)", text):
        if host != "127.0.0.1":
            raise SystemExit(f"the configuration in {_MANUAL} would leave loopback, for {host}")
    return str(text)


def all_servers(addresses: dict[str, str], certificates: Path) -> str:
    fe = os.environ["STANDIN_FE1"]
    default = f"listen {addresses['DEFAULT']}; location / {{ proxy_pass http://{fe}; }}"
    return _from_manual(addresses["MANUAL"], certificates) + f"server {{ {default} }}\n"
