"""One row through one bot, rows in and out, and the ledger."""
