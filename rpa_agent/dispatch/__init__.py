"""Who should do the next task: event logs, a simulator, and dispatchers learned in it."""
