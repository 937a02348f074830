"""Repairing a bot after its site has changed."""
