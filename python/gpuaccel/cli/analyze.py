import json
import math
from pathlib import Path
from typing import Any

import click

from gpuaccel.cli import options
from gpuaccel.rqa import trajectory
from gpuaccel.study import checks
from gpuaccel.study.grid import Grid
from gpuaccel.study.recording import Facts, read_recording
from gpuaccel.study.settings import Settings


@click.command()
@click.argument("file", type=click.Path(path_type=Path, readable=False))
@options.parameter_options(dict(trajectory.DEFAULT_PARAMS), "NUMBER")
@options.settings_options
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def analyze(file: Path, m: str, tau: str, eps: str, lmin: str, as_json: bool, **rest: Any) -> None:
    """Analyse one recording in x, in y and in both."""
    with options.usage_errors():
        settings = options.parse_settings(**rest)
        grid = Grid.parse(m, tau, eps, lmin)
    if grid.size > 1:
        raise click.UsageError(
            "analyze takes one value each for --m, --tau, --eps and --lmin; sweep takes ranges"
        )
    parameters = {name: axis[0] for name, axis in grid._asdict().items()}

    with options.run_errors(f"{file}: "):
        gaze, facts = read_recording(file.read_bytes(), settings.columns, settings.missing)
        for note in facts.notes:
            click.echo(f"note: {file}: {note}", err=True)
        for warning in [*facts.warnings, *checks.scale_warnings(facts.spread, grid.eps)]:
            click.echo(f"warning: {file}: {warning}", err=True)
        values = trajectory.analyze_views(
            gaze, trajectory.VIEWS, settings.measures, convention=settings.convention, **parameters
        )
    if as_json:
        click.echo(json.dumps({key: None if math.isnan(v) else v for key, v in values.items()}))
    else:
        _print_table(file, facts, parameters, settings, values)


def _print_table(
    file: Path,
    facts: Facts,
    parameters: dict[str, float],
    settings: Settings,
    values: dict[str, float],
) -> None:
    click.echo(
        f"{click.format_filename(file)}: {facts.samples:,} samples "
        f"({facts.missing_samples:,} missing) in columns {', '.join(facts.columns)}"
    )
    shown = ", ".join(f"{name} {value}" for name, value in parameters.items())
    click.echo(f"{shown}, convention {settings.convention}\n")
    click.echo(" " * 6 + "".join(f"{view.suffix:>13}" for view in trajectory.VIEWS))
    for measure in settings.measures:
        row = (values[f"{measure}_{view.suffix}"] for view in trajectory.VIEWS)
        cells = (f"{value:13d}" if isinstance(value, int) else f"{value:13.6g}" for value in row)
        click.echo(f"{measure:6}{''.join(cells)}")
