"""Installing pinned harnesses into a folder of their own, and running them with no network."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from sim.harnesses.facts import version_in
from sim.harnesses.harness import Harness

FOLDER = Path(os.environ.get("SIM_HARNESSES") or Path(__file__).parents[1] / ".harnesses")
NODE = (22, 19)
"""The oldest that pi runs on."""


def program_of(harness: Harness, version: str) -> Path:
    """Return where a version of a harness is installed."""
    return FOLDER / f"{harness.presets[0]}-{version}" / "node_modules" / ".bin" / harness.driver().program


def install(harness: Harness, version: str) -> None:
    """Install a version from npm, unless it is there already."""
    program = program_of(harness, version)
    if not program.exists():
        program.parents[2].mkdir(parents=True, exist_ok=True)
        package = f"{harness.driver().package}@{version}"
        print(f"installing {package}", flush=True)
        quiet = ("--no-audit", "--no-fund", "--loglevel=error")
        subprocess.run(["npm", "install", "--prefix", program.parents[2], *quiet, package], check=True)


def provide_node() -> None:
    """Put a Node that is new enough on PATH, from conda-forge if the machine's is not."""
    own = FOLDER / "node" / "bin"
    if not own.exists() and not (shutil.which("node") and _node_version() >= NODE):
        if not shutil.which("micromamba"):
            sys.exit(
                f"conformance needs Node {NODE[0]}.{NODE[1]} or later on PATH, or micromamba to install it"
            )
        create = [
            "micromamba",
            "create",
            "--quiet",
            "--yes",
            "--prefix",
            str(own.parent),
            "-c",
            "conda-forge",
        ]
        subprocess.run([*create, f"nodejs={NODE[0]}"], check=True)
    os.environ["PATH"] = f"{own}{os.pathsep}{os.environ['PATH']}"


def _node_version() -> tuple[int, ...]:
    return version_in(subprocess.run(["node", "--version"], capture_output=True, text=True).stdout)


def leave_the_network() -> None:
    """Start this command again in a network namespace that has only loopback, unless it is in one."""
    if "SIM_CONFORMANCE_ISOLATED" not in os.environ:
        os.environ["SIM_CONFORMANCE_ISOLATED"] = "1"
        as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
        shell = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
        sys.stdout.flush()
        os.execvp("unshare", ["unshare", "--net", *as_root, *shell, *sys.orig_argv])
