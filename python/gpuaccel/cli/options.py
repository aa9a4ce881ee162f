"""The options that commands share, and how a failure becomes a message and an exit status."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import click

from gpuaccel.rqa import CONVENTIONS, MEASURES, trajectory
from gpuaccel.study.errors import cause_of
from gpuaccel.study.settings import Settings

_Command = TypeVar("_Command", bound=Callable[..., Any])

PARAMETER_HELP = {
    "m": "Embedding dimension.",
    "tau": "Delay, in samples.",
    "eps": "Threshold, in the units of the data.",
    "lmin": "Shortest diagonal line.",
}


def parameter_options(defaults: dict[str, Any], metavar: str) -> Callable[[_Command], _Command]:
    def decorate(command: _Command) -> _Command:
        for name, text in reversed(PARAMETER_HELP.items()):
            default = str(defaults[name])
            command = click.option(f"--{name}", default=default, metavar=metavar, help=text)(
                command
            )
        return command

    return decorate


def settings_options(command: _Command) -> _Command:
    options = (
        click.option(
            "--convention",
            default=trajectory.CONVENTION,
            metavar="NAME",
            help=f"Whose definitions to follow: {', '.join(CONVENTIONS)}.",
        ),
        click.option(
            "--measures",
            default=",".join(trajectory.MEASURES),
            metavar="LIST",
            help=f"Any of {', '.join(MEASURES)}.",
        ),
        click.option(
            "--columns",
            metavar="X,Y",
            help="The gaze columns, by name or by position from 1. Usual names need no option.",
        ),
        click.option(
            "--missing",
            metavar="V,...",
            multiple=True,
            help="Values that mark a missing sample, as in --missing=-1.",
        ),
    )
    for option in reversed(options):
        command = option(command)
    return command


def parse_settings(
    convention: str, measures: str, columns: str | None, missing: tuple[str, ...]
) -> Settings:
    def items(text: str) -> list[str]:
        return [item.strip() for item in text.split(",")]

    return Settings.of(
        convention.lower(),
        items(measures),
        None if columns is None else items(columns),
        [item for text in missing for item in items(text) if item],
    )


@contextlib.contextmanager
def usage_errors() -> Iterator[None]:
    """A bad argument ends the command with status 2."""
    try:
        yield
    except ValueError as error:
        raise click.UsageError(str(error)) from None


@contextlib.contextmanager
def run_errors(prefix: str = "") -> Iterator[None]:
    """A failure that is not a bug ends the command with status 1."""
    try:
        yield
    except (ValueError, MemoryError, OSError) as error:
        place = f"{error.filename}: " if isinstance(error, OSError) and error.filename else prefix
        raise click.ClickException(place + (cause_of(error) or "out of memory")) from None
