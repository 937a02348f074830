"""A small app with a sign-in, whose title and messages hold markup, and which some rows break."""

from contextlib import contextmanager
from html import escape

from tests.pages import SAVED, Reply, Site, form, redirect

PASSWORD = "otter-Lantern-5521"
MARKUP = "<img src=x onerror=alert(1)><b id=planted>&amp;"
FIELDS = (
    '<label>Name <input name="name" required></label>'
    '<label>Email address <input name="email"></label>'
    f'<label>Note {escape(MARKUP)} <input name="note"></label>'
)


def _page(body):
    return f"<title>Add {escape(MARKUP)}</title><h1>Add {escape(MARKUP)}</h1>{body}"


@contextmanager
def serving_crm(folder):
    """Its `contacts` are its database. "Cut" is saved and "Lost" is not, once, with one answer."""
    sign_in = form(
        '<label>User <input name="u"></label><label>Password <input type="password" name="p"></label>',
        "Sign in",
        "/in",
    )

    def behind_sign_in(body):
        return lambda request: body if "in=1" in request.headers.get("Cookie", "") else sign_in

    def enter(request):
        return redirect("/", **{"Set-Cookie": "in=1"}) if request.form["p"] == PASSWORD else sign_in

    def save(request):
        name = request.form["name"]
        if "@" not in request.form["email"]:
            return _page(f'<p role="alert">Not an address: {escape(MARKUP)}</p>{form(FIELDS)}')
        if name.startswith("Lost") and name not in lost:
            lost.add(name)
        else:
            site.contacts.append(request.form)
            if not name.startswith("Cut"):
                return SAVED
        return Reply("<h1>Server error</h1>", 500)

    with Site(folder) as site:
        site.contacts, lost = [], set()
        site["/"] = behind_sign_in(f'<h1>Home</h1><a href="/new">Add contact</a><p>{PASSWORD}</p>')
        site["/new"] = behind_sign_in(_page(form(FIELDS)))
        site["POST /in"], site["POST /save"] = enter, save
        yield site
