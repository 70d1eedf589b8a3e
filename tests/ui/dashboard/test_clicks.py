import signal
import threading
import time

import pytest

from tests.nodes.harness import needs_ros


@needs_ros
@pytest.mark.timeout(60)
def test_a_signal_at_the_deadline_does_not_prolong_the_wait_for_a_click():
    from deixis_ros.ui.dashboard.controls import Clicks

    handled = []
    usual = signal.signal(signal.SIGUSR1, lambda *_: handled.append(time.sleep(0.3)))
    sender = threading.Timer(0.05, signal.pthread_kill, [threading.get_ident(), signal.SIGUSR1])
    sender.start()
    Clicks(gui=None).carry_out(timeout_s=0.2)
    sender.join()
    signal.signal(signal.SIGUSR1, usual)
    assert handled
