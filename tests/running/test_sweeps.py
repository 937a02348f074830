"""Choices that the page's script makes by itself must come out as their drivers' do."""

import pytest

from tests.pages import form

NAME = "<label>Name <input name=name></label>"
TAPS = """<script>addEventListener('click', ({isTrusted, target}) =>
  !isTrusted && target.matches('li, button') && fetch('/tapped'), true)</script>"""

# It lists three options until it is filtered, and its value counts only once it has shut.
TAGS = """
<div><label>Tags</label><div class=dropdown id=box style="cursor: pointer">
<input type=hidden name=tags id=tags><span id=chips>Choose</span><i class="dropdown icon"></i>
<div class=menu id=menu hidden style="position: absolute; top: 200px"><input id=query><ul id=list></ul></div>
</div></div><script>
const all = ['Red', 'Twin', 'Blue', 'Green', 'Twin', 'Fickle'], chosen = new Set()
const draw = () => list.innerHTML = all.filter((tag) => tag.toLowerCase().includes(query.value.toLowerCase()))
  .slice(0, 3).map((tag) => `<li>${tag}`).join('')
const show = () => chips.innerHTML = [...chosen].map((tag) => `<b>${tag}</b>`).join(' ') || 'Choose'
query.oninput = draw
list.onclick = ({target: {textContent: tag}}) => { chosen.delete(tag) || chosen.add(tag); show() }
onclick = (event) => {
  if (event.composedPath().includes(menu)) return
  menu.hidden = !box.contains(event.target); query.value = ''; draw(); tags.value = [...chosen]
}
addEventListener('input', ({target}) => {
  if (target.name == 'name' && chosen.delete('Fickle')) { show(); tags.value = [...chosen] }
})
</script>"""

TWO_LISTS = """
<div><label for=from>Tags</label><div><select multiple id=from>
<option>Red<option>Twin<option>Blue<option>Green<option>Twin<option>Fickle</select>
<button type=button onclick="to.append(...from.selectedOptions)">Add</button>
<button type=button onclick="from.append(...to.selectedOptions)">Remove</button>
<select multiple id=to></select></div></div><input type=hidden name=tags id=tags><script>
const texts = () => [...to.options].map((option) => option.text)
onsubmit = () => { tags.value = texts() }
oninput = ({target}) => target.name == 'name' && texts().includes('Fickle') && from.append(to.lastChild)
</script>"""


@pytest.mark.parametrize("control", [TAGS, TWO_LISTS], ids=["dropdown", "two lists"])
def test_a_swept_choice_is_the_one_that_was_asked_for_or_none(site, control):
    cells = ["Red", "Blue", "Red; Green", "green", "Twin", "Red; Pink", "Fickle", "Green"]
    rows = [{"name": f"n{n}", "tags": cell} for n, cell in enumerate(cells)]
    statuses = site.do(
        form(control + NAME + TAPS), 'Tags = { add = "{tags}" }\nName = "{name}"', *rows
    )
    assert statuses == ["succeeded"] * 4 + ["rejected"] * 2 + ["succeeded"] * 2
    assert " ".join(sent["tags"] for sent in site.saved) == "Red Blue Red,Green Green Fickle Green"
    last_row = "".join(request.path for request in site.requests).split("/save")[-2]
    assert "/tapped" in last_row
