from dashboard.access import cookies
from dashboard.access.rater_tabs import MAX_LINK_COOKIES
from dashboard.studies import raters
from tests.dash_requests import draw, open_rater_link
from tests.studies.helpers import toy_study


def invite_raters(app, count):
    database = app.workspace.database
    names = [f"Simulated {number}" for number in range(count)]
    return list(raters.invite(database, "tester", toy_study(database).id, names).items())


def test_a_rater_needs_both_the_header_and_their_own_cookie(app, client_as):
    (_, token), (other_id, _) = invite_raters(app, 2)
    client = open_rater_link(client_as(None), token)
    assert draw(client, "/rate").status_code == 200
    client.environ_base["HTTP_X_RATER_ID"] = str(other_id)
    assert draw(client, "/rate").status_code == 401
    client.set_cookie(f"{cookies.LINK_PREFIX}{other_id}", token)
    assert draw(client, "/rate").status_code == 403
    del client.environ_base["HTTP_X_RATER_ID"]
    assert draw(client, "/rate").status_code == 401


def test_a_browser_holds_only_the_newest_links(app, client_as):
    client, seats = client_as(None), invite_raters(app, MAX_LINK_COOKIES + 2)
    for _, token in seats:
        open_rater_link(client, token)
    is_held = [bool(client.get_cookie(f"{cookies.LINK_PREFIX}{seat[0]}")) for seat in seats]
    assert is_held == [False] * 2 + [True] * MAX_LINK_COOKIES
