"""Site maps, tasks, bots and outcomes as typed data, and their files."""
