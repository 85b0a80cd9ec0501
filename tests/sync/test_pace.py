from memd.config import SyncConfig
from memd.sync.schedule import Schedule


def after_a_round(pace, now=0, failed=False):
    pace.began()
    pace.ended(now, failed)
    return pace.due - now


def test_edits_go_out_after_a_quiet_moment_or_in_the_end_without_one():
    pace = Schedule(SyncConfig(pull_seconds=1000, push_delay_seconds=2))
    after_a_round(pace)
    pace.edited(10), pace.edited(11)
    assert pace.due == 13 and not pace.may_send(12) and pace.may_send(13)
    for now in range(12, 60):
        pace.edited(now)
    assert pace.due == 40


def test_failures_back_off_with_jitter_to_a_limit_and_a_success_ends_that():
    pace = Schedule(SyncConfig(pull_seconds=30))
    waits = [after_a_round(pace, failed=True) for _ in range(40)]
    assert waits[0] <= 8 < waits[2] < waits[4] and max(waits) <= 300
    assert len(set(waits[10:])) == 30 and min(waits[10:]) >= 150
    assert 27 <= after_a_round(pace) <= 30
