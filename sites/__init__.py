"""Web apps that ship with rpa-agent."""
