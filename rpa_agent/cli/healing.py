"""Checking a bot for drift, and its versions."""

import typer

app = typer.Typer()
