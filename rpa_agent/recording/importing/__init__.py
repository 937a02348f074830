"""Making a bot from another tool's recording, with no browser."""

from rpa_agent.recording.importing.importer import Imported, import_recording

__all__ = ["Imported", "import_recording"]
