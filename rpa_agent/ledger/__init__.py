"""The ledger: the durable truth about each row, and the record of runs and workers."""
