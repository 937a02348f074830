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
