from rpa_agent.running.shortcuts import Notes, Route, Shortcuts


def test_another_lanes_token_does_not_cost_the_route_and_its_other_values_do():
    def form(token, city=""):
        return {"hidden csrf": token, "text City": city}

    route = Route(Notes(first=form("a")), None, earned=True)
    shortcuts = Shortcuts(bot=None, route=route)
    shortcuts.after_plain(Notes(), None)
    assert not route.is_same_form(form("b"), of_a_record=False)
    shortcuts.after_plain(Notes(first=form("b", "Oslo")), None)
    assert route.is_same_form(form("c"), of_a_record=False)
    assert not route.is_same_form(form("c", "Oslo"), of_a_record=False)
