from tests.pages import form


def test_an_editor_takes_the_label_of_its_hidden_input(site):
    page = form("""<div><h2><label for=kept>Body</label></h2>
        <div><input type=hidden name=body id=kept>
        <div><div contenteditable oninput="kept.value = this.innerText"></div></div></div></div>""")
    assert site.do(page, 'Body = "Hello"') == ["succeeded"]
    assert site.saved == [{"body": "Hello"}]
