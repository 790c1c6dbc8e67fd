"""After a cut connection, whatever the page was waiting for arrives without a reload."""

from dashboard.jobs.types import JobStatus

UNREACHABLE = "cannot be reached"


def test_a_link_followed_while_offline_opens_after_reconnection(browser, network):
    browser.assert_text("#risk", "in 100")
    with network.disconnect():
        browser.click_text("Evaluations")
        browser.assert_text("#banner", UNREACHABLE)
    browser.assert_text("main", "No evaluations yet")
    assert browser.text("#banner") == ""


def test_training_progress_resumes_after_reconnection(browser, network, monkeypatch):
    jobs = [JobStatus("job", "train", "mine", "running", done=0.25, step="Fitting")]
    monkeypatch.setattr(browser.workspace.jobs, "get_status", lambda _: jobs[-1])
    browser.visit("/train?job=job")
    browser.assert_text("#train-progress", "25%")
    with network.disconnect():
        browser.assert_text("#banner", UNREACHABLE)
        jobs.append(JobStatus("job", "train", "mine", "running", done=0.75, step="Fitting"))
    browser.assert_text("#train-progress", "75%")
    jobs.append(JobStatus("job", "train", "mine", "done", version="0" * 12))
    browser.assert_text("main", "mine is ready")


def test_gallery_progress_resumes_after_reconnection(browser, network):
    first_poll = network.hold_response("gallery-poll.n_intervals")
    browser.visit("/gallery")
    first_poll.wait_until_computed()
    with network.disconnect():
        first_poll.release()
        browser.fill("Instance", "2")
        browser.assert_text("#banner", UNREACHABLE)
    browser.wait_for_element("#gallery-stage .barlayer .point")
    browser.wait_until(lambda: browser.text("#banner") == "")


def test_a_command_is_not_repeated_after_reconnection(browser, network):
    browser.click_text("Agree: Grade 3")
    browser.assert_text("#save-status", "Saved")
    browser.click_text("Evaluations")
    outcome = browser.wait_for_element("#evaluations-table select")
    with network.disconnect():
        outcome.send_keys("R")
        browser.assert_text("#banner", UNREACHABLE)
    assert "Trying again" not in browser.text("#banner")
    assert outcome.get_attribute("value") == ""
