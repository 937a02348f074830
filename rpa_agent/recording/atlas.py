"""The visits so far, sorted into screens."""

from __future__ import annotations

from collections import Counter, defaultdict

from rpa_agent.model.address import query_of
from rpa_agent.model.sitemap import BLANK
from rpa_agent.recording.addresses import Addresses
from rpa_agent.recording.lists import learn_named_records, learn_slugs, mark_records
from rpa_agent.recording.visits import Visit

_FRUITLESS_PER_KEYS = 2
_FRUITLESS_PER_PATH = 3


class Atlas:
    def __init__(self, addresses: Addresses, entry: str, user: str = "") -> None:
        self.addresses, self.user = addresses, user
        addresses.ambient = set(addresses.ids(entry))
        self.visits: list[Visit] = []
        self.redirects: dict[str, Visit] = {}
        """Each address that was asked for, and what it showed."""
        self.files: set[str] = set()
        self._fruitless: Counter[object] = Counter()

    def add(self, visit: Visit) -> None:
        learn_named_records(visit, self.addresses)
        mark_records(visit, self.addresses)
        learn_slugs(visit, self.addresses)
        path, pattern = self.addresses.path(visit.url), self.addresses.pattern(visit.url)
        for other in self.visits:
            if other.same_as or self.addresses.path(other.url) != path:
                continue
            another_record = self.addresses.ids(other.url) != self.addresses.ids(visit.url)
            if visit.is_variant_of(other) and not (
                another_record and self.addresses.pattern(other.url) == pattern
            ):
                visit.same_as = other
                break
        self.visits.append(visit)
        if not visit.route.clicks:
            self.redirects[visit.route.url] = visit
            for key in (path, self.query_kind(visit.route.url)):
                # One new screen behind a query shows that this site routes by query.
                known = any(
                    v is not visit and self.addresses.path(v.url) == path for v in self.visits
                )
                self._fruitless[key] += 1 if visit.same_as else -_FRUITLESS_PER_PATH * known

    def query_kind(self, url: str) -> tuple[str, frozenset[str]]:
        keys = frozenset(key for key, _ in query_of(self.addresses.pattern(url)))
        return self.addresses.path(url), keys

    def is_another_filter(self, url: str, source: Visit) -> bool:
        """Whether addresses like this one have only ever shown a known list in another order."""
        path, keys = kind = self.query_kind(url)
        to_itself = path == self.addresses.path(source.url)
        return bool(keys) and (
            self._fruitless[kind] >= _FRUITLESS_PER_KEYS
            or (to_itself and self._fruitless[path] >= _FRUITLESS_PER_PATH)
        )

    def screens(self) -> list[list[Visit]]:
        """The visits of each screen, by all that is known of the addresses now."""
        by_path: dict[str, list[list[Visit]]] = defaultdict(list)
        screens = []
        for visit in self.visits:
            mark_records(visit, self.addresses)
            if visit.same_as:
                continue
            groups = by_path[self.addresses.path(visit.url)]
            if group := next((group for group in groups if self._alike(group[0], visit)), None):
                group.append(visit)
            else:
                groups.append([visit])
                screens.append(groups[-1])
        return screens

    def _alike(self, one: Visit, other: Visit) -> bool:
        """Whether two visits to one path are of one screen."""
        ours, theirs = one.shape(fields=True), other.shape(fields=True)
        words = [
            {pair for pair in query_of(self.addresses.pattern(visit.url)) if pair[1] != BLANK}
            for visit in (one, other)
        ]
        if bool(self.addresses.ids(one.url)) != bool(self.addresses.ids(other.url)):
            return False
        keyed = ["[" + BLANK in self.addresses.pattern(visit.url) for visit in (one, other)]
        if keyed[0] != keyed[1]:
            return False
        if words[0] == words[1]:
            return 2 * len(ours & theirs) >= min(len(ours), len(theirs))
        same_heading = one.survey.heading == other.survey.heading
        if not any(visit.takes_input for visit in (one, other)):
            # A list or a document in another view differs in its controls, and in little else.
            ours, theirs = one.shape(fields=False), other.shape(fields=False)
            titles = {(visit.survey.title, *visit.survey.columns) for visit in (one, other)}
            same_heading = same_heading and len(titles) == 1
        return same_heading and len(ours & theirs) > 0.7 * len(ours | theirs)
