"""Saved starting points for requests."""

from __future__ import annotations

import sqlite3

from fastapi import APIRouter
from fastapi.responses import Response

from ..visit import RecordId, SignedIn, Visit

router = APIRouter(prefix="/templates")

CATEGORIES = ("Legal", "Sales", "Finance", "People")


def _save(visit: Visit, item: sqlite3.Row | None) -> Response:
    form = visit.form
    values = {
        "id": item["id"] if item else None,
        "name": form.text("name", "Template name", required=True),
        "category": form.choice("category", "Category", CATEGORIES),
        "message": form.text("message", "Standard wording", required=True, longest=2000),
        "reminders": form.checked("reminders"),
    }
    twin = "SELECT 1 FROM templates WHERE name = :name AND id IS NOT :id"
    if visit.db.execute(twin, values).fetchone():
        form.reject("name", "A template with this name already exists.")
    if form.errors:
        return visit.show("template.html", item=item, values=values, categories=CATEGORIES)
    with visit.db:
        visit.db.execute(
            "REPLACE INTO templates VALUES (:id, :name, :category, :message, :reminders)", values
        )
    return visit.done(f"Template “{values['name']}” was saved.", "/templates")


@router.get("")
async def list_templates(visit: SignedIn, page: int = 1) -> Response:
    query = "SELECT * FROM templates WHERE contains(name || ' ' || category, :q) ORDER BY name"
    return visit.show("templates.html", page=visit.page(query, {"q": visit.query("q")}, page))


@router.get("/new")
async def new_template(visit: SignedIn) -> Response:
    values = {"category": CATEGORIES[0]}
    return visit.show("template.html", item=None, values=values, categories=CATEGORIES)


@router.post("/new")
async def add_template(visit: SignedIn) -> Response:
    return _save(visit, None)


@router.get("/{id}")
async def show_template(visit: SignedIn, id: RecordId) -> Response:
    item = visit.record("templates", id)
    return visit.show("template.html", item=item, values=item, categories=CATEGORIES)


@router.post("/{id}")
async def change_template(visit: SignedIn, id: RecordId) -> Response:
    return _save(visit, visit.record("templates", id))


# A GET on purpose, guarded only by the page's confirm().
@router.get("/{id}/delete")
async def delete_template(visit: SignedIn, id: RecordId) -> Response:
    item = visit.record("templates", id)
    with visit.db:
        visit.db.execute("DELETE FROM templates WHERE id = ?", [id])
    return visit.done(f"Template “{item['name']}” was deleted.", "/templates")
