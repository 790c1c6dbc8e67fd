"""With real worker processes. Two runners on one home stand for two servers."""

import os
import signal
import subprocess
import sys
from contextlib import closing

import pytest
from sqlalchemy import select

from dashboard.db.audit import audit_events
from dashboard.db.database import Database, DatabaseUnavailable
from dashboard.db.jobs import Job
from dashboard.jobs import runner as runner_module
from dashboard.jobs import scheduler
from dashboard.jobs.runner import JobRunner
from dashboard.jobs.types import JobNotReady, JobRequest, Queue, Subscriber
from dashboard.settings import SAMPLE_DATA
from explainers.errors import Refusal, SettingError
from explainers.service import Service
from tests.jobs import helpers
from tests.jobs.helpers import is_running, wait_for_result
from tests.models.helpers import DEFAULTS, made_up_cohort
from tests.waiting import wait_until

LARGE_COHORT = made_up_cohort(2000, features=12)
SUBSCRIBER = Subscriber("page")


@pytest.fixture
def service(settings):
    return Service(settings.models_folder, SAMPLE_DATA)


@pytest.fixture
def runner(settings, service):
    with closing(Database(settings)) as database, closing(JobRunner(database, service)) as runner:
        yield runner


@pytest.fixture
def runners(database, service):
    runners = [JobRunner(database, service) for _ in range(2)]
    yield runners
    for runner in runners:
        runner.close()


def create_request(task, *arguments, key=None, queue=Queue.INTERACTIVE, **options):
    return JobRequest(queue, key or task.__name__, task, arguments, **options)


def poll_status(runner, request, subscriber=SUBSCRIBER):
    with pytest.raises(JobNotReady) as error:
        runner.get_result(request, subscriber)
    return error.value.status


def wait_for_pid(runner, request, subscriber=SUBSCRIBER):
    """The helper tasks report a process id as their step."""
    wait_until(lambda: poll_status(runner, request, subscriber).step.isdecimal())
    return int(poll_status(runner, request, subscriber).step)


def run_request(runner, request, subscriber=SUBSCRIBER):
    return wait_for_result(lambda: runner.get_result(request, subscriber))


def wait_until_finished(runner, job):
    wait_until(lambda: runner.get_status(job.id).finished)
    return runner.get_status(job.id)


def test_two_servers_share_one_build(runners, service):
    first, second = (runner.ensure_built("ljubljana") for runner in runners)
    assert (first.id, first.state) == (second.id, "running")
    assert wait_until_finished(runners[1], first).version == service.model("ljubljana").version
    assert runners[1].ensure_built("ljubljana").state == "done"
    with pytest.raises(Refusal, match="no model"):
        runners[0].ensure_built("nowhere")


def test_training_job_equals_direct_training(runners, service, database):
    cohort = made_up_cohort()
    cohort.notices.append("A note from reading.")
    job = runners[0].start_training("mine", cohort, DEFAULTS, "coordinator")
    assert [status.id for status in runners[1].list_trainings()] == [job.id]
    with pytest.raises(Refusal, match="being trained already"):
        runners[1].start_training("mine", cohort, DEFAULTS, "coordinator")
    expected_version = service.train("direct", cohort, DEFAULTS).version
    assert wait_until_finished(runners[1], job).version == expected_version
    assert service.model("mine").card.notices == ("A note from reading.",)
    assert runners[0].scheduler.workers == []
    with database.read() as session:
        events = [(event.actor, event.action) for event in audit_events(session)]
    assert events == [("coordinator", "trained model")]


@pytest.mark.parametrize("state", ["cancelled", "failed"])
def test_cancelled_or_killed_training_leaves_no_files(runners, service, state):
    job = runners[0].start_training("mine", LARGE_COHORT, DEFAULTS, "coordinator")
    wait_until(lambda: runners[1].get_status(job.id).done > 0)
    [pid] = runners[0].scheduler.workers[0].pids
    if state == "cancelled":
        runners[1].cancel_training(job.id, "coordinator")
    else:
        os.kill(pid, signal.SIGKILL)
    status = wait_until_finished(runners[1], job)
    assert (status.state, status.version) == (state, None)
    assert {"cancelled": "Cancelled", "failed": "was stopped"}[state] in status.message
    assert service.store.names() == runners[1].list_trainings() == []
    assert not list(service.store.root.glob(".work/*.draft"))
    assert not is_running(pid)


def test_queued_training_can_be_cancelled_and_blocks_no_other_queue(runners, monkeypatch):
    monkeypatch.setattr(scheduler, "MAX_WORKERS_PER_QUEUE", 1)
    wait_for_pid(runners[0], create_request(helpers.report_forever, queue=Queue.BATCH))
    first, second = (runners[0].start_training(n, LARGE_COHORT, DEFAULTS, "me") for n in "ab")
    assert run_request(runners[0], create_request(helpers.get_pid)) != os.getpid()
    assert runners[1].get_status(second.id).step == scheduler.QUEUED_STEP
    runners[1].cancel_training(second.id, "me")
    assert wait_until_finished(runners[1], second).state == "cancelled"
    assert runners[1].get_status(first.id).state == "running"


def test_training_refusal_is_stored_as_its_message(runner):
    job = runner.start_training("few", made_up_cohort(15), DEFAULTS, "coordinator")
    assert "at least 10 patients" in wait_until_finished(runner, job).message


def test_failed_build_restarts_only_on_retry_or_on_a_new_server(runners, database, service):
    job = runners[0].ensure_built("ljubljana")
    runners[0].close()
    assert runners[1].ensure_built("ljubljana").state == "failed"
    assert runners[1].ensure_built("ljubljana", retry=True).id != job.id
    runners[1].close()
    runners.append(JobRunner(database, service))
    assert runners[2].ensure_built("ljubljana").state == "running"


def test_running_row_without_a_lock_holder_is_failed(runners, database, service):
    with database.write() as session:
        for name, kind in [("alive", "train"), ("dead", "train"), ("refit", "prepare")]:
            session.add(Job(id=name, kind=kind, model=name, task=name))
    with service.store.lock("_job-alive"):
        assert [status.id for status in runners[0].list_trainings()] == ["alive"]
    assert runners[0].get_status("dead").state == runners[0].get_status("refit").state == "failed"


def test_training_outcome_is_written_after_a_database_outage(
    runners, database, service, monkeypatch
):
    failed_writes = []

    def fail_write():
        failed_writes.append(service.store.has_model("mine") and not runners[0].scheduler.workers)
        raise DatabaseUnavailable("restarting")

    job = runners[0].start_training("mine", made_up_cohort(), DEFAULTS, "coordinator")
    with monkeypatch.context() as outage:
        outage.setattr(database, "write", fail_write)
        wait_until(lambda: any(failed_writes))
    assert wait_until_finished(runners[1], job).state == "done"


def test_worker_count_is_bounded_and_equal_keys_share_a_job(runner):
    requests = [create_request(helpers.report_forever, key=name, model=name) for name in "abcd"]
    pids = {wait_for_pid(runner, request) for request in requests[:2]}
    assert {poll_status(runner, request).step for request in requests[2:]} == {
        scheduler.QUEUED_STEP
    }
    assert wait_for_pid(runner, requests[0], Subscriber("another page")) in pids
    assert len(pids) == len(runner.scheduler.workers) == scheduler.MAX_WORKERS_PER_QUEUE
    assert os.getpriority(os.PRIO_PROCESS, pids.pop()) >= min(19, os.nice(0) + 1)


def test_superseded_job_is_cancelled_and_its_worker_reused(runner, settings):
    old, new = Subscriber("draft", revision=1), Subscriber("draft", revision=2)
    old_request = create_request(helpers.report_forever, model="one")
    new_request = create_request(helpers.get_pid, model="one")
    pid = wait_for_pid(runner, old_request, old)
    assert poll_status(runner, new_request, new).step == scheduler.QUEUED_STEP
    runner.cancel_superseded(new)
    assert run_request(runner, new_request, new) == pid
    with closing(Database(settings)) as database, database.read() as session:
        assert session.scalars(select(Job)).all() == []


def test_job_continues_for_another_subscriber_and_a_late_revision(runner):
    request = create_request(helpers.report_forever)
    job_id = poll_status(runner, request, Subscriber("first tab", revision=1)).id
    poll_status(runner, request, Subscriber("second tab", revision=5))
    runner.cancel_superseded(Subscriber("first tab", revision=2))
    runner.cancel_superseded(Subscriber("second tab", revision=4))
    run_request(runner, create_request(helpers.get_pid))  # the runner has passed over every job
    assert poll_status(runner, request).id == job_id


def test_abandoned_job_is_killed_with_its_child_processes(runner, monkeypatch):
    child_pid = wait_for_pid(runner, create_request(helpers.block_on_child))
    monkeypatch.setattr(scheduler, "POLL_TIMEOUT_SECONDS", 0)
    monkeypatch.setattr(scheduler, "CANCEL_GRACE_SECONDS", 0)
    wait_until(lambda: not is_running(child_pid) and not runner.scheduler.workers)


def test_killed_worker_fails_its_job_until_retry(runner):
    request = create_request(helpers.block_on_child)
    child_pid = wait_for_pid(runner, request)
    os.kill(runner.scheduler.workers[0].pids[0], signal.SIGKILL)
    wait_until(lambda: poll_status(runner, request).state == "failed" and not is_running(child_pid))
    assert poll_status(runner, request, Subscriber("page", retry=True)).state == "running"


def test_idle_worker_is_replaced_if_killed_and_closed_after_its_timeout(runner, monkeypatch):
    retained_request = create_request(helpers.get_pid, key="retained", retains_result=True)
    pid = run_request(runner, retained_request)
    os.kill(pid, signal.SIGKILL)
    wait_until(lambda: not is_running(pid))
    second_pid = run_request(runner, create_request(helpers.get_pid))
    monkeypatch.setattr(runner_module, "RESULT_TIMEOUT_SECONDS", 0)
    monkeypatch.setattr(scheduler, "IDLE_WORKER_TIMEOUT_SECONDS", 0)
    wait_until(lambda: not is_running(second_pid))
    assert runner.get_result(retained_request, SUBSCRIBER) == pid != second_pid


def test_crash_logs_its_stack_without_values(runner, capfd):
    with pytest.raises(JobNotReady, match="Its log says where"):
        run_request(runner, create_request(helpers.raise_value_error, "patient value"))
    log = capfd.readouterr().err
    assert "raise_value_error" in log
    assert "patient value" not in log


def test_refusal_is_raised_with_its_type_and_attributes(runner):
    with pytest.raises(SettingError, match="Name the column") as error:
        run_request(runner, create_request(helpers.raise_setting_error))
    assert error.value.setting == "column"


SERVER_SCRIPT = """
import sys
from dashboard.jobs.runner import JobRunner
from tests.jobs.test_runner import SAMPLE_DATA, Service, create_request, helpers, wait_for_pid
from dashboard.settings import Settings

runner = JobRunner(None, Service(Settings.from_environment().models_folder, SAMPLE_DATA))
child_pid = wait_for_pid(runner, create_request(helpers.block_on_child))
print(child_pid, *runner.scheduler.workers[0].pids, flush=True)
sys.stdin.read()
"""


def test_killed_server_leaves_no_process(request):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    command = [sys.executable, "-c", SERVER_SCRIPT]
    environment = os.environ | {"PYTHONPATH": str(request.config.rootpath)}
    with subprocess.Popen(command, env=environment, **pipes) as server:
        child_pid, worker_pid = map(int, server.stdout.readline().split())
        assert is_running(child_pid)
        server.kill()
    wait_until(lambda: not (is_running(child_pid) or is_running(worker_pid)))
