import json

import click

import gpuaccel
from gpuaccel.cli import options


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def info(as_json: bool) -> None:
    """Show the instruction set, threads and GPUs that calls will use."""
    with options.run_errors():
        facts = gpuaccel.device.info()
    if as_json:
        click.echo(json.dumps(facts))
        return
    click.echo(f"gpuaccel         {gpuaccel.__version__}")
    click.echo(f"Instruction set  {facts['isa']} (available: {', '.join(facts['supported_isas'])})")
    click.echo(f"Threads          {facts['threads']}")
    click.echo(f"GPU              none: {facts['reason']}")
