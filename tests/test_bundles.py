import re

from dashboard.bundles import Bundle


def test_a_bundle_is_immutable_under_the_url_of_its_content(client_as):
    assert Bundle("a.js", b"1").url != Bundle("a.js", b"2").url
    client = client_as("clinician")
    urls = re.findall(r'"(/bundles/[^"]+)"', client.get("/").text)
    assert len(urls) == 3
    for url in urls:
        assert "immutable" in client.get(url).headers["Cache-Control"]
    assert client.get("/bundles/00000000/ime.js").status_code == 404
