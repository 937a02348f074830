from tests.pages import form


def test_a_calendar_with_one_handler_for_its_days_is_not_explored(site):
    days = "".join(f"<td>{day}" for day in range(1, 31))
    site["/"] = f"""
        {form("<label>Day <input name=day></label>")}
        <button onclick="box.hidden = false">Pick</button>
        <div id=box hidden><button>«</button><button>June 2027</button><button>»</button>
        <table><tr>{days}</table></div>"""
    names = {element.name for element in site.record().site.screens[0].elements}
    assert names == {"Day", "Save", "Pick"}
