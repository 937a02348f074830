"""Recordings as the two recorders write them, built step by step."""

import json

from rpa_agent.model.workspace import Workspace
from rpa_agent.recording.importing import import_recording


def _step(kind, selectors, leads_to=None, **more):
    chains = [[one] if isinstance(one, str) else one for one in selectors]
    events = {"assertedEvents": [{"type": "navigation", "url": leads_to}]} if leads_to else {}
    return {"type": kind, "target": "main", "selectors": chains, **events, **more}


def navigate(url):
    return {"type": "navigate", "url": url, "assertedEvents": [{"type": "navigation", "url": url}]}


def click(*selectors, **more):
    return _step("click", selectors, offsetX=9, offsetY=7, **more)


def change(value, *selectors, **more):
    return _step("change", selectors, value=value, **more)


def key(name, **more):
    return [_step("keyDown", (), key=name, **more), {"type": "keyUp", "key": name}]


def wait_for(*selectors):
    return _step("waitForElement", selectors)


def recorder(*steps):
    flat = [one for step in steps for one in (step if isinstance(step, list) else [step])]
    return {"title": "job", "steps": [{"type": "setViewport", "width": 900, "height": 700}, *flat]}


def side(url, *commands, **other_tests):
    """A command is its name, target and value. A list of targets gives the alternatives."""

    def command(name, target="", value=""):
        targets = [[each, "kind"] for each in target] if isinstance(target, list) else []
        first = target[0] if targets else target
        return {"command": name, "target": first, "targets": targets, "value": value}

    tests = {"job": commands, **other_tests}
    return {
        "version": "2.0",
        "url": url,
        "tests": [{"name": n, "commands": [command(*c) for c in cs]} for n, cs in tests.items()],
    }


def imported(folder, recording, **options):
    """Import it as the bot "job". The file is gone afterwards, so it can give no secret away."""
    file = folder / "recording.json"
    file.write_text(json.dumps(recording), "utf-8")
    try:
        return import_recording(Workspace(folder), file, "job", **options)
    finally:
        file.unlink()


def stored_bytes(folder):
    return b"\n".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())
