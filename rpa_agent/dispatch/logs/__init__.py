"""Event logs and their files."""

from rpa_agent.dispatch.logs.events import EventLog, LoggedTask
from rpa_agent.dispatch.logs.layout import Layout
from rpa_agent.dispatch.logs.reading import read_log
from rpa_agent.dispatch.logs.writing import write_log

__all__ = ["EventLog", "Layout", "LoggedTask", "read_log", "write_log"]
