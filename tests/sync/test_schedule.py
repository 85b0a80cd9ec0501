from memd.config import SyncConfig
from memd.sync.schedule import Schedule


def after_a_round(schedule, now=0, failed=False):
    schedule.began()
    schedule.ended(now, failed)
    return schedule.due - now


def test_edits_go_out_after_a_quiet_moment_or_in_the_end_without_one():
    schedule = Schedule(SyncConfig(pull_seconds=1000, push_delay_seconds=2))
    after_a_round(schedule)
    schedule.edited(10), schedule.edited(11)
    assert schedule.due == 13 and not schedule.may_send(12) and schedule.may_send(13)
    for now in range(12, 60):
        schedule.edited(now)
    assert schedule.due == 40


def test_failures_back_off_with_jitter_to_a_limit_and_a_success_ends_that():
    schedule = Schedule(SyncConfig(pull_seconds=30))
    waits = [after_a_round(schedule, failed=True) for _ in range(40)]
    assert waits[0] <= 8 < waits[2] < waits[4] and max(waits) <= 300
    assert len(set(waits[10:])) == 30 and min(waits[10:]) >= 150
    assert 27 <= after_a_round(schedule) <= 30
