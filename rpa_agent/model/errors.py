"""The errors that reach users."""

from __future__ import annotations


class RpaError(Exception):
    """Base of every error that this package raises on purpose."""


class InputError(RpaError):
    """A bad call or bad input. The message says what happened, where, and what to do next."""
