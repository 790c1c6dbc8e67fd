"""Calling Dash's callbacks over HTTP, as its script in the browser does."""

from dashboard.access.cookies import ENTRY_PREFIX

ADDRESS = "/_dash-update-component"


def page_request(path, search=""):
    return {
        "output": "page.children",
        "outputs": {"id": "page", "property": "children"},
        "inputs": [
            {"id": "location", "property": "pathname", "value": path},
            {"id": "location", "property": "search", "value": search},
            {"id": "redraw", "property": "data"},
        ],
        "changedPropIds": [],
    }


def draw(client, url):
    """The response that holds the page at `url`."""
    path, _, search = url.partition("?")
    return client.post(ADDRESS, json=page_request(path, search))


def open_rater_link(client, token):
    """Follow a rater's link and name that rater from then on, as assets/rater-tab.js does."""
    path, _, nonce = client.get(f"/invitation?token={token}").location.partition("#")
    assert path == "/rate"
    client.environ_base["HTTP_X_RATER_ID"] = client.get_cookie(ENTRY_PREFIX + nonce).value
    return client


def components(tree):
    """The props of every component in a decoded response."""
    if isinstance(tree, dict):
        if "props" in tree and "type" in tree:
            yield tree["props"]
        tree = list(tree.values())
    if isinstance(tree, list):
        for branch in tree:
            yield from components(branch)


def find(tree, id):
    return next((props for props in components(tree) if props.get("id") == id), None)


def words(tree):
    """All the text that a decoded response shows as children."""
    if isinstance(tree, dict):
        return words(tree.get("props", tree).get("children"))
    if isinstance(tree, list):
        return " ".join(filter(None, map(words, tree)))
    return "" if tree is None else str(tree)
