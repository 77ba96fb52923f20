"""Check that whatever an installer would pick has a wheel on every supported system.

    python .ci/wheels.py UV

It checks the lock, and then a fresh resolution, which is what `pip install` and `uv tool install`
make. Nothing is installed.
"""

import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path

from packaging import tags
from packaging.requirements import Requirement
from packaging.utils import parse_wheel_filename

PROJECT = Path(__file__).parents[1]
PYTHONS = ((3, 11), (3, 12), (3, 13), (3, 14))
OLDEST_MACOS = (13, 0)
OLDEST_GLIBC = 28


def _manylinux(machine: str) -> list[str]:
    versions = [f"_2_{minor}" for minor in range(5, OLDEST_GLIBC + 1)] + ["1", "2010", "2014"]
    return [f"manylinux{version}_{machine}" for version in versions]


# By sys.platform, platform.system() and platform.machine().
SYSTEMS = {
    ("linux", "Linux", "x86_64"): _manylinux("x86_64"),
    ("linux", "Linux", "aarch64"): _manylinux("aarch64"),
    ("win32", "Windows", "AMD64"): ["win_amd64"],
    ("darwin", "Darwin", "x86_64"): list(tags.mac_platforms(OLDEST_MACOS, "x86_64")),
    ("darwin", "Darwin", "arm64"): list(tags.mac_platforms(OLDEST_MACOS, "arm64")),
}
# Numba left Intel Macs before Python 3.14 came.
UNSUPPORTED = {(("darwin", "Darwin", "x86_64"), (3, 14))}


def without_wheels(uv: str, project: Path, *options: str) -> Iterator[str]:
    """Yield a line for each package of a project's lock that a system would have to build."""
    export = [uv, "export", "--frozen", "--all-extras", "--no-hashes", "--no-emit-project"]
    export += ["--no-header", "--no-annotate", *options]
    lines = subprocess.check_output(export, cwd=project, text=True).splitlines()
    requirements = [Requirement(line) for line in lines]
    offered = {
        (package["name"], f"=={package['version']}"): {
            tag
            for wheel in package.get("wheels", [])
            for tag in parse_wheel_filename(Path(wheel.get("path") or wheel["url"]).name)[3]
        }
        for package in tomllib.loads((project / "uv.lock").read_text("utf-8"))["package"]
    }
    for system, platforms in SYSTEMS.items():
        for python in PYTHONS:
            if (system, python) in UNSUPPORTED:
                continue
            version, abi = "{}.{}".format(*python), "cp{}{}".format(*python)
            usable = {*tags.cpython_tags(python, [abi], platforms)}
            usable |= {*tags.compatible_tags(python, abi, platforms)}
            environment = {
                **dict(
                    zip(
                        ("sys_platform", "platform_system", "platform_machine"), system, strict=True
                    )
                ),
                "os_name": "nt" if system[0] == "win32" else "posix",
                "python_version": version,
                "python_full_version": f"{version}.0",
            }
            for wanted in requirements:
                needed = not wanted.marker or wanted.marker.evaluate(environment)
                if needed and not usable & offered[wanted.name, str(wanted.specifier)]:
                    where = f"{system[1]} {system[2]}, Python {version}"
                    yield f"{wanted.name}{wanted.specifier} has no wheel for {where}"


def main(uv: str) -> None:
    faults = [f"uv.lock: {line}" for line in without_wheels(uv, PROJECT)]
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(PROJECT / "pyproject.toml", folder)
        subprocess.run([uv, "lock", "--quiet", "--python", sys.executable], cwd=folder, check=True)
        fresh = without_wheels(uv, Path(folder), "--no-dev")
        faults += [f"pyproject.toml: {line}" for line in fresh]
    if faults:
        sys.exit("\n".join([*faults, "Bound each for that system in pyproject.toml."]))
    print("Every system has wheels.")


if __name__ == "__main__":
    main(str(Path(shutil.which(sys.argv[1]) or sys.argv[1]).absolute()))
