"""Workers, queues, schedules and live dispatch, on DBOS."""
