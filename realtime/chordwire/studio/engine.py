"""The engine's process. It warms up while the player chooses, then makes one run for each order."""

from pathlib import Path
from typing import Any

from chordwire.compiling import when_compiling
from chordwire.devices.config import Config
from chordwire.live.link import Link
from chordwire.live.panel import Choices
from chordwire.live.run import COMPILING, Console, Plan, run_live
from chordwire.session import Session
from chordwire.settings import Settings
from chordwire.studio.child import Report, serve


def work(report: Report, *, task: str, **arguments: Any) -> None:
    """Do one of the tasks below."""
    tasks: dict[str, Report] = {"warm_up": _warm_up, "play": _play, "check_up": _check_up}
    tasks[task](report, **arguments)


def _warm_up(report: Report) -> None:
    report(choices=Choices(Settings()).under(Settings()))
    with when_compiling(lambda: report(progress=COMPILING)):
        Session()


def _play(
    report: Report, settings: dict[str, Any], devices: dict[str, Any], takes: str, **plan: Any
) -> None:
    console = Console(
        say=lambda _: None,
        tell=lambda text: report(progress=text) if text == COMPILING else None,
        warn=lambda text: report(warning=text),
    )
    with Link() as link:
        run_live(
            Settings().changed(settings),
            Config(**devices),
            Plan(Path(takes), **plan),
            console,
            on_ready=lambda _: report(link=link.address),
            link=link,
        )


def _check_up(report: Report, preset: str, devices: dict[str, Any], takes: str) -> None:
    from chordwire.doctor.checkup import check_up

    for finding in check_up(
        Config(**devices), preset, lambda prompt: report(prompt=prompt), Path(takes)
    ):
        report(finding=finding._asdict())


if __name__ == "__main__":
    serve(work)
