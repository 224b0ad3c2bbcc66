"""Certificates that last a day, each as NAME.pem and NAME.key."""

import subprocess
from pathlib import Path

_NEW = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1"
_LEAF = "-addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1"


def _write(directory: Path, name: str, issuer: str = "") -> None:
    command = f"{_NEW} -subj /CN={name} -keyout {name}.key -out {name}.pem"
    if issuer:
        command += f" -CA {issuer}.pem -CAkey {issuer}.key {_LEAF}"
    run = subprocess.run(command.split(), cwd=directory, capture_output=True, text=True)
    if run.returncode != 0:
        raise SystemExit(f"{command} failed:\n{run.stderr}")


def write_all(directory: Path) -> None:
    _write(directory, "ca")
    _write(directory, "server", issuer="ca")
    _write(directory, "client", issuer="ca")
    _write(directory, "other-ca")
    _write(directory, "stranger", issuer="other-ca")
