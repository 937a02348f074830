"""The matcher behind the page scan, in a browser: python benchmarks/relocate_pages.py [FILE]

It times the search among 2,000 elements. With FILE, in the format of webevo.jsonl.gz, it also
looks for each old element on the new page. The browser is offline throughout.
"""

import argparse
import asyncio
import gzip
import json
import re
import statistics
import time
from collections import Counter
from pathlib import Path

from rpa_agent.browser.launch import launcher
from rpa_agent.browser.session import Session
from rpa_agent.healing.matcher import refind
from rpa_agent.healing.matcher_wording import words_of
from rpa_agent.model.address import Move
from rpa_agent.model.settings import Settings
from rpa_agent.model.sitemap import Cues
from rpa_agent.recording.addresses import Addresses

URL = "http://127.0.0.1/"
"""Only a base for the pages' links. `show` answers every request itself."""

_USABLE_AT = """([path, refs]) => {
  const el = document.evaluate(path, document, null, 9).singleNodeValue;
  const same = (one) => one.contains(el) || (el.contains(one) && one.innerText === el.innerText);
  return refs.filter((ref) => same(__rpa("element", [{ ref }])));
}"""

CROWDS = {
    "2,000 different links": lambda n, skin: (
        f"<p><a href=/r/{n:b}x/{skin}>Report {n} of the year</a>"
    ),
    "2,000 twins": lambda n, skin: f"<h2>Part {n}</h2><a href=/add?to=p{n}{skin}>Add</a>",
    "2,000 fields": lambda n, skin: f"<p><label>{skin} Line {n} <input name=line{n}></label>",
}


async def show(session, html):
    async def answer(route):
        is_page = route.request.url == URL and route.request.is_navigation_request()
        kind = "text/html; charset=utf-8"
        await (route.fulfill(body=html, content_type=kind) if is_page else route.abort())

    await session.context.unroute_all()
    await session.context.route("**/*", answer)
    await session.tab.goto(URL)
    return await session.tab.scan(placed=True)


def page_in(file):
    """Without the archive's prefix, whose date would make every link a new one."""
    return re.sub(
        rb"(https://web.archive.org)?/web/\d+\w*/", b"", gzip.decompress(file.read_bytes())
    )


def cues_of(node):
    facts = {name: getattr(node, name) for name in Cues.model_fields if hasattr(node, name)}
    return Cues(**{**facts, "href": node.href and Addresses({}).pattern(node.href)})


async def nodes_at(session, nodes, xpath):
    own = {node.ref.number: node for node in nodes if not node.frame}
    return [own[ref] for ref in await session.tab.page.evaluate(_USABLE_AT, [xpath, list(own)])]


async def check(session, file):
    tally = Counter()
    for case in map(json.loads, gzip.decompress(file.read_bytes()).splitlines()):
        old, new = (page_in(file.parent / case[key]) for key in ("old_page", "new_page"))
        found = await nodes_at(session, await show(session, old), case["old_xpath"])
        if not found:
            tally["not an element that a bot can use"] += 1
            continue
        nodes = await show(session, new)
        right = await nodes_at(session, nodes, case["new_xpath"]) if case["new_xpath"] else []
        answer = refind(cues_of(found[-1]), nodes, Move(URL), strict=False)
        outcome = "abstained" if answer is None else "found" if answer in right else "WRONG"
        if outcome == "WRONG" and answer.href and answer.href == found[-1].href:
            outcome = "found another link to its address"
        tally[kind := f"{'survived' if case['new_xpath'] else 'deleted'}, {outcome}"] += 1
        if kind not in ("survived, found", "deleted, abstained"):
            other = answer or next(iter(right), None)
            print(f"{case['id']}: {kind}: {found[-1].name!r} -> {other and other.name!r}")
    print(json.dumps(tally))


async def time_crowds(session):
    for title, one in CROWDS.items():
        old, new = ("".join(one(n, skin) for n in range(2000)) for skin in ("", "my"))
        wanted = cues_of((await show(session, old))[1234])
        await show(session, new)
        started = time.perf_counter()
        nodes = await session.tab.scan(placed=True)
        scan, times = time.perf_counter() - started, []
        for _ in range(9):
            words_of.cache_clear()
            started = time.perf_counter()
            answer = refind(wanted, nodes, Move(URL), strict=False)
            times.append(time.perf_counter() - started)
        outcome = "abstained" if answer is None else "found" if answer is nodes[1234] else "WRONG"
        print(f"{title}: {outcome} in {statistics.median(times) * 1e3:.0f} ms; scan {scan:.2f} s")


async def main(file):
    async with launcher(Settings()) as browsers, Session(browsers, URL) as session:
        await session.context.set_offline(True)
        if file:
            await check(session, file)
        await time_crowds(session)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, nargs="?")
    asyncio.run(main(parser.parse_args().file))
