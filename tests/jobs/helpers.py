"""Tasks that workers import, and helpers to wait for jobs."""

import os
import subprocess
import sys
import time
from contextlib import suppress

import psutil

from dashboard.jobs.types import JobNotReady
from explainers.errors import SettingError
from tests.waiting import wait_until


def wait_for_result(get_result):
    """Poll `get_result` as a page does. A failed job raises JobNotReady."""

    def poll():
        try:
            return [get_result()]
        except JobNotReady as error:
            assert 0 <= error.status.done <= 1
            if error.status.finished:
                raise
            return None

    return wait_until(poll)[0]


def is_running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def get_pid(context):
    return os.getpid()


def report_forever(context):
    while True:
        context.progress(0.5, str(os.getpid()))
        time.sleep(0.01)


def block_on_child(context):
    with subprocess.Popen([sys.executable, "-c", "import signal; signal.pause()"]) as child:
        context.progress(0.5, str(child.pid))


def raise_value_error(context, text):
    float(text)


def raise_setting_error(context):
    raise SettingError("Name the column.", "column")
