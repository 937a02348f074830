"""Similo's recorded properties, as the product's recording and page scan would give them."""

import gzip
import json
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from rpa_agent.browser.node import Node, Ref
from rpa_agent.model.address import local
from rpa_agent.model.sitemap import Cues
from rpa_agent.recording.addresses import Addresses

SITE = "http://site.test"
_USABLE = ("a", "button", "input", "select")
_LANDMARKS = ("nav", "header", "footer", "aside", "form")


class Case(NamedTuple):
    site: str
    id: str
    wanted: Cues
    page: list[Node]
    """A node's `ref.number` is its index among the site's candidates."""
    page_without: list[Node]
    right: frozenset[int]


def load(path):
    data = Path(path).read_bytes()
    lines = (gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data).splitlines()
    cases = []
    for site in (json.loads(line) for line in lines if line.strip()):
        candidates = site["candidates"]
        nodes = [_node(number, one) for number, one in enumerate(candidates)]
        page = [nodes[number] for number in _controls(candidates, ())]
        for case in site["cases"]:
            right = frozenset([case["answer"], *case["same_control"]])
            without = [nodes[number] for number in _controls(candidates, right)]
            cases.append(
                Case(site["site"], case["id"], _cues(case["target"]), page, without, right)
            )
    return cases


def _controls(candidates, removed):
    """The page scan gives a control once, not once more for each wrapper and each inner span."""
    drawn = {n for n, one in enumerate(candidates) if min(one["rect"][2:]) > 1}
    by_path = {candidates[n]["xpath"]: n for n in sorted(drawn.difference(removed))}
    group_of, groups = {}, []
    for path, number in sorted(by_path.items(), key=lambda pair: len(pair[0])):
        above = path.rpartition("/")[0]
        while above and above not in by_path:
            above = above.rpartition("/")[0]
        one, group = candidates[number], group_of.get(above, [])
        second = one["tag"] in _USABLE and any(candidates[n]["tag"] in _USABLE for n in group)
        if not group or second or not _wraps(candidates[by_path[above]], one):
            groups.append(group := [])
        group.append(number)
        group_of[path] = group

    def telling(number):
        tag = candidates[number]["tag"]
        return tag in _USABLE, bool(re.fullmatch(r"h\d|label", tag))

    return sorted(max(reversed(group), key=telling) for group in groups)


def _wraps(outer, inner):
    areas = [one["rect"][2] * one["rect"][3] for one in (outer, inner)]
    return outer["text"] == inner["text"] and bool(inner["text"] or 2 * areas[1] >= areas[0])


def _facts(element):
    tag, above = element["tag"], re.findall(r"/([\w-]+)", element["xpath"])[:-1]
    control = None
    if tag in ("input", "textarea", "select") and not element["is_button"]:
        role, control = ("combobox", "select") if tag == "select" else ("textbox", "text")
    elif tag in ("button", "input") or "button" in above:
        role = "button"
    elif re.fullmatch(r"h\d|label", tag):
        role = "label" if tag == "label" else "heading"
    else:
        role = "link" if tag in ("a", "li") or "a" in above else "generic"
    link = urlsplit(element["href"])
    opens = link.scheme in ("http", "https") and not re.search(r"#[^/=]*$", element["href"])
    return {
        "role": role,
        "control": control,
        "name": (element["text"] or element["alt"])[:100],
        "trail": [part for part in above if part in _LANDMARKS],
        "tag": tag,
        "html_id": element["id"],
        "html_name": element["name"],
        # A map keeps no hosts, and these pages link to many, so the host becomes a folder.
        "href": f"{SITE}/{link.hostname}{local(element['href'])}" if opens else "",
        "near": [element["neighbor_text"]] if element["neighbor_text"] else [],
        "at": tuple(round(pixels / 10) * 10 for pixels in element["rect"][:2]),
    }


def _cues(target):
    facts = _facts(target)
    return Cues(**{**facts, "href": facts["href"] and Addresses({}).pattern(facts["href"])})


def _node(number, candidate):
    texts = dict.fromkeys(("form", "type", "sends_to", "column"), "")
    flags = (
        "submits",
        "posts",
        "required",
        "disabled",
        "scripted",
        "language",
        "download",
        "hover",
    )
    unrecorded = {"frame": (), "aliases": [], **texts, **dict.fromkeys(flags, False)}
    return Node(ref=Ref(None, number), **unrecorded, **_facts(candidate))
