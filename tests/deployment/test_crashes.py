import random
import sqlite3
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count

import requests

from dashboard.access.links import rater_link
from tests.servers import ProcessServer, session_from
from tests.simulated import ANSWERS_URL, started_study
from tests.waiting import TIMEOUT_SECONDS, wait_until

RATERS = KILLS = 20


def test_every_confirmed_answer_survives_sigkill_once(app, home_with_model):
    workspace = app.workspace
    names = [f"Simulated rater {number}" for number in range(RATERS)]
    _, seats = started_study(workspace.database, workspace.service, names)
    workspace.close()  # so that each start recovers the database by itself
    confirmed, serving, stop = [], threading.Event(), threading.Event()

    def rate(seat, session):
        """Like the page: one answer at a time, sent again until it is confirmed."""
        token, cases = seat
        choose = random.Random(seats.index(seat)).choice
        for number in count():
            case, feature = choose(cases), choose(["nodes", "size", "age"])
            verdict = choose(["agree", "disagree", "cannot_judge"])
            answer = {"feature": feature, "verdict": verdict, "request_id": f"{token[:9]}-{number}"}
            while not was_saved(session, {"case": case, "answer": answer}):
                assert serving.wait(TIMEOUT_SECONDS)
            confirmed.append((case, feature, verdict, answer["request_id"]))
            if stop.is_set():
                return

    def was_saved(session, letter):
        try:
            response = session.post(server.url + ANSWERS_URL, json=letter, timeout=30)
        except requests.RequestException:
            return False
        assert response.status_code in (200, 503), response.text
        return response.ok

    def wait_for_answers(answer_count):
        wait_until(lambda: len(confirmed) >= answer_count or any(rater.done() for rater in raters))

    serving.set()
    with ProcessServer(home_with_model.home) as server, ThreadPoolExecutor(RATERS) as pool:
        sessions = [session_from(rater_link(server.url, token)) for token, _ in seats]
        raters = [pool.submit(rate, *pair) for pair in zip(seats, sessions, strict=True)]
        try:
            for kill in range(KILLS):
                wait_for_answers(len(confirmed) + 10 + 3 * kill)
                serving.clear()
                server.kill()
                server.start()
                serving.set()
            stop.set()
            for rater in raters:
                rater.result(timeout=TIMEOUT_SECONDS)
        finally:
            stop.set()
            serving.clear()

    with closing(sqlite3.connect(home_with_model.home / "ime.sqlite")) as database:
        columns = "assignment_id, feature, verdict"
        history = database.execute(f"SELECT {columns}, request_id FROM answer_history").fetchall()
        current = database.execute(f"SELECT {columns} FROM answers").fetchall()
        assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)
    assert Counter(history) == Counter(confirmed)
    last = {(case, feature): verdict for case, feature, verdict, _ in confirmed}
    assert {(case, feature): verdict for case, feature, verdict in current} == last
    assert not any(token in server.log.read_text() for token, _ in seats)
