"""Inkwell Sign: the small e-signature site that the demo records and runs against."""
