"""Each kind of control, judged by what the server received."""

import pytest

from tests.pages import form

FRUIT = "<option></option><option>Apple</option><option>Apple pie</option><option>Pear</option>"

SUGGESTIONS = """
<label>City <input id=city role=combobox aria-autocomplete=list autocomplete=off></label>
<input type=hidden name=city_id id=chosen><ul id=list role=listbox style="position:absolute"></ul>
<script>
const cities = {1: "Bern", 2: "Berlin", 3: "Paris", 4: "Paris"};
let timer;
city.oninput = () => { clearTimeout(timer); chosen.value = ""; timer = setTimeout(() => {
  list.innerHTML = Object.entries(cities).filter(([, name]) => name.startsWith(city.value))
    .map(([id, name]) => `<li role=option data-id=${id}>${name}</li>`).join("") }, 250) };
list.onclick = (e) => { chosen.value = e.target.dataset.id; city.value = e.target.textContent;
  list.innerHTML = "" };
</script>"""

DIV_DROPDOWN = """
<div><label>Colour</label><div class=dropdown id=box style="cursor:pointer">
<input type=hidden name=colour id=colour><div id=shown>Choose</div></div></div>
<script>
box.onclick = () => { const menu = document.createElement("div");
  menu.style = "position:absolute;top:90px;background:white";
  menu.innerHTML = ["Red", "Dark red"].map((n) => `<div class=item>${n}</div>`).join("");
  menu.onclick = (e) => { colour.value = shown.textContent = e.target.textContent; menu.remove() };
  document.body.append(menu) };
</script>"""

CALENDAR = """
<label>Start <input name=start id=start readonly class=datepicker></label>
<div id=cal hidden style="position:absolute;background:white"></div>
<script>
let shown = new Date(2027, 0, 1);
function draw() {
  const days = new Date(shown.getFullYear(), shown.getMonth() + 1, 0).getDate();
  const cells = [29, 30, 31].map((d) => `<span class=other>${d}</span>`)
    .concat(Array.from({length: days}, (_, d) => `<span class=day>${d + 1}</span>`));
  cal.innerHTML = `<div><i class=prev>‹</i> ${shown.toLocaleString("en", {month: "long"})}
    ${shown.getFullYear()} <i class=next>›</i></div>${cells.join(" ")}`;
}
start.onclick = () => { cal.hidden = false; draw() };
cal.onclick = ({target}) => {
  const step = {prev: -1, next: 1}[target.className];
  if (step) { shown.setMonth(shown.getMonth() + step); draw() }
  if (target.className == "day") { cal.hidden = true;
    start.value = `${target.textContent}.${shown.getMonth() + 1}.${shown.getFullYear()}` }
};
</script>"""

CUSTOMERS = "".join(
    f"<tr><td>{name}</td><td><button type=button onclick=\"pick('{name}')\">Use</button></td></tr>"
    for name in ("Acme", "Acme East")
)


def test_native_controls_take_their_values(site, tmp_path):
    (tmp_path / "note.txt").write_text("hello")
    page = f"""<form method=post action=/save enctype=multipart/form-data>
        <label>Name: <input name=name></label> <label>Notes <textarea name=notes></textarea></label>
        <label>Fruit * <select name=fruit>{FRUIT}</select></label>
        <label>Amount <input name=amount type=number step=any></label>
        <label>Day <input name=day type=date></label>
        <label><input name=agree type=checkbox> Agree</label>
        <fieldset><legend>Size</legend><label><input type=radio name=size value=s checked>Small</label>
        <label><input type=radio name=size value=l>Large</label></fieldset>
        <label>Scan <input type=file name=scan></label><button>Save</button></form>"""
    row = {
        "name": "<b>{x}</b> 00123",
        "notes": "one\ntwo",
        "fruit": "apple",
        "amount": "1,234.50",
        "day": "31 March 2027",
        "agree": "Yes",
        "size": "Large",
        "scan": tmp_path / "note.txt",
    }
    assert site.do(page, "\n".join(f'{name} = "{{{name}}}"' for name in row), row) == ["succeeded"]
    changed = {"notes": "one\r\ntwo", "fruit": "Apple", "amount": "1234.50", "day": "2027-03-31"}
    assert site.saved == [{**row, **changed, "agree": "on", "size": "l", "scan": "hello"}]


def test_a_blank_cell_leaves_the_field_and_clearing_is_explicit(site):
    page = form("<label>City <input name=city value=Oslo></label>")
    site.do(page, 'City = { value = "{c}", clear = "-" }', {"c": ""}, {"c": "-"})
    assert site.saved == [{"city": "Oslo"}, {"city": ""}]


@pytest.mark.parametrize(("mode", "sent"), [("add", "a|b|c"), ("replace", "b|c")])
@pytest.mark.parametrize(
    "control",
    [
        "<label>Tags <select multiple name=t><option selected>a<option>b<option>c</select></label>",
        "<fieldset><legend>Tags</legend>"
        + "".join(
            f"<label><input type=checkbox name=t value={v} {'checked' * (v == 'a')}>{v}</label>"
            for v in "abc"
        )
        + "</fieldset>",
    ],
    ids=["select", "checkboxes"],
)
def test_a_list_is_added_or_replaces(site, control, mode, sent):
    site.do(form(control), f'Tags = {{ {mode} = "{{t}}" }}', {"t": "b; c"})
    assert site.saved == [{"t": sent}]


def test_a_two_list_picker(site):
    page = form("""<div><label>Roles</label><div><select multiple id=left><option>Read<option>Write
        </select><button type=button onclick="right.append(...left.selectedOptions)">&gt;</button>
        <button type=button onclick="left.append(...right.selectedOptions)">&lt;</button>
        <select multiple id=right name=roles><option>Guest</select></div></div>
        <script>onsubmit = () => [...right.options].forEach((o) => o.selected = true)</script>""")
    site.do(page, 'Roles = { replace = "{r}" }', {"r": "Write"})
    assert site.saved == [{"roles": "Write"}]


def test_a_framework_controlled_input_gets_a_real_edit(site):
    page = form("""<label>Name <input id=box></label><input type=hidden name=state id=state><script>
        box.oninput = (e) => e.isTrusted ? state.value = box.value : box.value = state.value
        </script>""")
    site.do(page, 'Name = "Dana"')
    assert site.saved == [{"state": "Dana"}]


def test_a_field_that_refills_itself_when_emptied_is_replaced_in_one_edit(site):
    page = form("""<label>Count <input name=n value=7 oninput="this.value ||= '0'"></label>""")
    site.do(page, 'Count = "42"')
    assert site.saved == [{"n": "42"}]


def test_a_field_guessed_from_another_is_mended(site):
    page = form("""<label>Login <input name=login id=login></label>
        <label>Name <input name=real onblur="if (!this.done) login.value += this.value, this.done = 1">
        </label>""")
    site.do(page, 'Login = "dana"\nName = "Dana Diaz"')
    assert site.saved == [{"login": "dana", "real": "Dana Diaz"}]


def test_input_wiped_by_hydration_is_made_again(site):
    page = form("<div id=app><label>Name <input name=name></label></div>")
    site.do(page + "<script>setTimeout(() => app.innerHTML += '', 400)</script>", 'Name = "Dana"')
    assert site.saved == [{"name": "Dana"}]


def test_a_derived_field_may_change_and_no_other(site):
    page = """<label>Title <input name=title oninput="slug.value = this.value.toLowerCase(); %s">
        </label><label>Slug <input name=slug id=slug></label>
        <label><input type=checkbox name=public id=open_> Public</label>"""
    assert site.do(form(page % ""), 'Title = "{t}"', {"t": "News"}) == ["succeeded"]
    site["/"] = form(page % "open_.checked = true")
    [outcome] = site.run({"t": "Secret"})
    assert outcome.status == "failed"
    assert '"Public"' in outcome.message
    assert site.saved == [{"title": "News", "slug": "news"}]


def test_an_autocomplete_takes_the_one_matching_option(site):
    rows = [{"c": name} for name in ("Bern", "Paris", "Ber", "Rome")]
    assert site.do(form(SUGGESTIONS), 'City = "{c}"', *rows) == ["succeeded"] + ["rejected"] * 3
    assert site.saved == [{"city_id": "1"}]


def test_a_dropdown_made_of_divs(site):
    statuses = site.do(form(DIV_DROPDOWN), 'Colour = "{c}"', {"c": "Red"}, {"c": "Blue"})
    assert statuses == ["succeeded", "rejected"]
    assert site.saved == [{"colour": "Red"}]


def test_a_read_only_date_is_picked_from_its_calendar(site):
    site.do(form(CALENDAR), 'Start = "{d}"', {"d": "2027-03-30"}, {"d": "2026-12-02"})
    assert site.saved == [{"start": "30.3.2027"}, {"start": "2.12.2026"}]


def test_a_read_only_date_with_no_calendar_fails_with_the_cause(site):
    page = form("<label>Start <input name=start readonly class=datepicker></label>")
    assert site.do(page, 'Start = "2027-03-30"') == ["failed"]
    assert "no calendar" in site.outcomes[0].message


def test_a_date_is_typed_as_its_placeholder_asks(site):
    page = form('<label>Born <input name=born placeholder="dd/mm/yyyy"></label>')
    site.do(page, 'Born = "2001-02-03"')
    assert site.saved == [{"born": "03/02/2001"}]


def test_a_mask_may_change_the_format_and_maxlength_may_not_cut(site):
    page = form(r"""<label>Phone <input name=phone maxlength=10
        onblur="this.value = this.value.replace(/^(\d{3})(\d{3})(\d{4})$/, '($1) $2-$3')"></label>""")
    statuses = site.do(page, 'Phone = "{p}"', {"p": "5550100123"}, {"p": "555010012345"})
    assert statuses == ["succeeded", "rejected"]
    assert site.saved == [{"phone": "(555) 010-0123"}]


@pytest.mark.parametrize(
    "editor",
    [
        "<div id=editor contenteditable><p>old</p></div>",
        "<iframe id=editor srcdoc='<body contenteditable>old</body>'></iframe>",
    ],
    ids=["inline", "frame"],
)
def test_rich_text(site, editor):
    page = form(f"""<div><label>Body</label>{editor}</div><input type=hidden name=body id=body><script>
        onsubmit = () => {{ body.value = (editor.contentDocument?.body ?? editor).innerText.trim() }}
        </script>""")
    site.do(page, 'Body = "{b}"', {"b": "<i>one</i>\ntwo"})
    assert site.saved == [{"body": "<i>one</i>\r\ntwo"}]


@pytest.mark.parametrize(
    "field",
    [
        "<label>Customer <input name=customer id=customer readonly></label>",
        "<label>Customer</label><span id=shown>None yet</span>"
        "<input type=hidden name=customer id=customer>",
    ],
    ids=["read-only box", "no box"],
)
def test_a_picker_in_a_dialog(site, field):
    page = form(f"<div>{field}<button type=button onclick='box.showModal()'>Choose…</button></div>")
    page += f"""<dialog id=box><table>{CUSTOMERS}</table></dialog><script>function pick(name) {{
        customer.value = name; if (window.shown) shown.textContent = name; box.close() }}</script>"""
    site.do(page, 'Customer = "Acme"')
    assert site.saved == [{"customer": "Acme"}]


def test_a_picker_in_a_window(site):
    site["/pick"] = f"""<table>{CUSTOMERS}</table><script>function pick(name) {{
        opener.customer.value = name; close() }}</script>"""
    page = form("""<div><label>Customer <input name=customer id=customer readonly></label>
        <a href="#" onclick="window.open('/pick', 'p', 'width=400'); return false">(list)</a></div>""")
    site.do(page, 'Customer = "Acme East"')
    assert site.saved == [{"customer": "Acme East"}]


def test_fields_with_no_label_are_named_by_what_is_beside_them(site):
    page = form("""<table><tr><th>Title</th><td><input name=a></td></tr></table>
        <p>Owner: <input name=b></p><p><input name=c placeholder="Your note"></p>""")
    site.do(page, 'title = "1"\nowner = "2"\n"your note" = "3"')
    assert site.saved == [{"a": "1", "b": "2", "c": "3"}]


def test_a_field_that_a_choice_brings_up(site):
    page = form("""<label>Kind <select name=kind onchange="more.hidden = this.value != 'Company'">
        <option>Person<option>Company</select></label>
        <p id=more hidden><label>VAT <input name=vat></label></p>""")
    site.do(page, 'VAT = "{v}"\nKind = "{k}"', {"k": "Company", "v": "7"}, {"k": "Person", "v": ""})
    assert site.saved == [{"kind": "Company", "vat": "7"}, {"kind": "Person", "vat": ""}]


def test_a_repeated_group_grows_to_fit_the_row(site):
    page = form("""<div id=people><p><label>Name <input name=n></label>
        <label>Mail <input name=m></label></p></div><button type=button id=more>Add signer</button>
        <script>const one = people.innerHTML;
        more.onclick = () => people.insertAdjacentHTML("beforeend", one)</script>""")
    fields = 'Name = { each = "{n}", more = "Add signer" }\nMail = { each = "{m}" }'
    site.do(page, fields, {"n": "A; B; C", "m": "a; ; c"}, {"n": "D", "m": "d"})
    assert site.saved == [{"n": "A|B|C", "m": "a||c"}, {"n": "D", "m": "d"}]


def test_a_form_with_no_button_is_sent_with_enter(site):
    site.do(
        "<form method=post action=/save><input name=todo placeholder=Todo></form>", 'Todo = "x"'
    )
    assert site.saved == [{"todo": "x"}]


def test_a_dropdown_that_stands_for_a_hidden_select(site):
    page = form("""<div><label>Type</label><div class="ui dropdown" id=box style="cursor:pointer">
        <select name=type id=real hidden><option>Go<option>Helm</select><i class="dropdown icon"></i>
        <div id=text>Go</div><div class=menu id=menu hidden style="position:absolute;background:white">
        <div class=item data-value=Go>Go</div><div class=item data-value=Helm>Helm</div></div></div></div>
        <script>box.onclick = ({target}) => { menu.hidden = !menu.hidden;
          if (target.dataset.value) real.value = text.textContent = target.dataset.value }</script>""")
    site.do(page, 'Type = "Helm"')
    assert site.saved == [{"type": "Helm"}]
