from tests.pages import form


def test_an_editor_takes_the_label_of_its_hidden_input(site):
    page = form("""<div><h2><label for=kept>Body</label></h2>
        <div><input type=hidden name=body id=kept>
        <div><div contenteditable oninput="kept.value = this.innerText"></div></div></div></div>""")
    assert site.do(page, 'Body = "Hello"') == ["succeeded"]
    assert site.saved == [{"body": "Hello"}]


def test_a_picker_with_its_label_outside_and_a_menu_before_its_dialog(site):
    page = form("""<h2><label for=kept>Author</label></h2><div><span id=shown>Ann</span>
        <button type=button onclick="menu.hidden = false">Actions</button>
        <input type=hidden name=author id=kept value=Ann></div>""")
    page += """<ul id=menu hidden><li onclick="menu.hidden = true; box.show()">Choose another author
        <li>Clear choice</ul><dialog id=box><ul><li>Ann<li>Bo</ul></dialog><script>
        box.onclick = (e) => { kept.value = shown.textContent = e.target.textContent; box.close() }
        </script>"""
    assert site.do(page, 'Author = "Bo"') == ["succeeded"]
    assert site.saved == [{"author": "Bo"}]


def test_a_date_that_a_calendar_rewrites_as_it_shuts_is_not_sent(site):
    days = "".join(f"<span>{day}</span> " for day in range(1, 31))
    page = form('<label>Day <input name=day id=day onfocus="cal.hidden = false"></label>')
    page += f"""<div id=cal hidden style="position:absolute"><div>June 2027</div>{days}</div>
        <script>document.onmousedown = () => {{
          if (!cal.hidden && isNaN(new Date(day.value))) day.value = "2027-06-01";
          cal.hidden = true }}</script>"""
    rows = [{"day": "2027-03-04"}, {"day": "2027-13-45"}]
    assert site.do(page, 'Day = "{day}"', *rows) == ["succeeded", "rejected"]
    assert site.saved == rows[:1]
