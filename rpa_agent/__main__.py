"""`python -m rpa_agent` is the `rpa` command."""

from rpa_agent.cli import main

main()
