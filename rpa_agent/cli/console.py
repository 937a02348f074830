"""`rpa console`."""

import typer

app = typer.Typer()
