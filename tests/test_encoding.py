import json
from collections import namedtuple

import numpy as np
import pytest
from flask import g
from plotly.io.json import to_json_plotly

from dashboard.access.roles import COORDINATORS, Visitor
from dashboard.encoding import encode_json


def assert_matches_dash_encoding(value):
    assert json.loads(encode_json(value)) == json.loads(to_json_plotly(value, engine="json"))


@pytest.mark.parametrize("path", ["/", "/model", "/studies/new", "/train", "/accounts"])
def test_a_page_is_encoded_as_by_dash(app, path):
    with app.server.test_request_context():
        g.visitor = Visitor(COORDINATORS, "coordinator", 1)
        assert_matches_dash_encoding(app.router.draw(path, {}))


def test_other_values_are_encoded_as_by_dash():
    pair = namedtuple("Pair", "low high")(np.float64(0.5), np.int64(2))
    assert_matches_dash_encoding(
        {1: pair, "gap": float("nan"), "row": np.eye(3)[:, 0], "text": "<≤"}
    )
