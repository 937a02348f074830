"""The address book."""

from __future__ import annotations

from fastapi import APIRouter
from fastapi.responses import Response

from ..visit import RecordId, SignedIn, Visit

router = APIRouter(prefix="/contacts")

KINDS = ("Customer", "Supplier", "Partner", "Employee")


def _read(visit: Visit, id: int | None) -> dict[str, object]:
    form = visit.form
    values: dict[str, object] = {
        "id": id,
        "name": form.text("name", "Name", required=True),
        "email": form.email("email", "Email"),
        "company": form.text("company", "Company"),
        "kind": form.choice("kind", "Relationship", KINDS),
    }
    twin = "SELECT 1 FROM contacts WHERE email = :email AND id IS NOT :id"
    if visit.db.execute(twin, values).fetchone():
        form.reject("email", "A contact with this email address already exists.")
    return values


@router.get("")
async def list_contacts(visit: SignedIn, page: int = 1) -> Response:
    query = """
        SELECT * FROM contacts
        WHERE contains(name || ' ' || email || ' ' || company, :q) AND :kind IN ('', kind)
        ORDER BY email
    """
    found = visit.page(query, {"q": visit.query("q"), "kind": visit.query("kind")}, page)
    return visit.show("contacts.html", page=found, kinds=KINDS, values={})


@router.post("")
async def add_contact(visit: SignedIn) -> Response:
    values = _read(visit, None)
    if visit.form.errors:
        return visit.refuse()
    with visit.db:
        visit.db.execute(
            "INSERT INTO contacts VALUES (:id, :name, :email, :company, :kind)", values
        )
    return visit.done(f"Contact “{values['name']}” was added.", "/contacts")


@router.get("/{id}")
async def show_contact(visit: SignedIn, id: RecordId) -> Response:
    item = visit.record("contacts", id)
    return visit.show("contact.html", item=item, values=item, kinds=KINDS)


@router.post("/{id}")
async def change_contact(visit: SignedIn, id: RecordId) -> Response:
    item, values = visit.record("contacts", id), _read(visit, id)
    if visit.form.errors:
        return visit.show("contact.html", item=item, values=values, kinds=KINDS)
    with visit.db:
        visit.db.execute(
            """UPDATE contacts SET name = :name, email = :email, company = :company, kind = :kind
               WHERE id = :id""",
            values,
        )
    return visit.done(f"Contact “{values['name']}” was updated.", "/contacts")


# A GET on purpose: older apps delete this way, and a crawler has to leave such links alone.
@router.get("/{id}/delete")
async def delete_contact(visit: SignedIn, id: RecordId) -> Response:
    item = visit.record("contacts", id)
    with visit.db:
        visit.db.execute("DELETE FROM contacts WHERE id = ?", [id])
    return visit.done(f"Contact “{item['name']}” was deleted.", "/contacts")
