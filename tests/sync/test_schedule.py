import math
import random

import pytest

from memd.config import SyncConfig
from memd.sync.schedule import Schedule


def after_a_round(schedule, now=0, failed=False, pause=0):
    schedule.began()
    if failed:
        schedule.fetch_failed(now, pause)
    else:
        schedule.fetched(now)
    return schedule.due - now


def live(schedule, seconds, edits=(), work=(), refused=False):
    """Runs the schedule in tenths of a second, and gives the times of its polls and pushes."""
    polls, pushes, is_edited = [], [], False
    for tick in range(10 * seconds):
        now = tick / 10
        if now in work:
            schedule.worked(now)
        if now in edits:
            schedule.edited(now)
            is_edited = True
        if schedule.due <= now:
            sends = schedule.may_send(now)
            if sends:
                schedule.forget_edits()
            after_a_round(schedule, now)
            polls.append(now)
            if sends and is_edited:
                (schedule.push_failed if refused else schedule.pushed)(now)
                pushes.append(now)
                is_edited = refused
    return polls, pushes


def test_edits_go_out_after_the_users_quiet_moment_or_in_the_end_without_one():
    schedule = Schedule(SyncConfig(pull_seconds=1000, push_delay_seconds=2))
    after_a_round(schedule)
    schedule.edited(10), schedule.edited(11)
    assert schedule.due == 13 and not schedule.may_send(12) and schedule.may_send(13)
    for now in range(12, 60):
        schedule.edited(now)
    assert schedule.due == 40


def test_values_that_the_user_has_set_hold_whoever_is_at_work():
    schedule = Schedule(SyncConfig(pull_seconds=1000, push_delay_seconds=0.5))
    assert len(live(schedule, 60, edits=range(1, 60, 2))[1]) == 30
    schedule.conversation_began(60)
    assert schedule.due > 900


@pytest.mark.parametrize("seed", range(5))
def test_the_first_edit_goes_at_once_and_no_minute_has_over_six_pushes(seed):
    edits = {5, *(random.Random(seed).sample(range(7, 600), 100 * (seed + 1)))}
    _, pushes = live(Schedule(SyncConfig()), 640, edits)
    assert pushes[0] == 6
    assert all(later - at >= 60 for at, later in zip(pushes, pushes[6:], strict=False))
    assert all(any(edit <= at <= edit + 20 for at in pushes) for edit in edits)


def test_polls_follow_the_work():
    polls, _ = live(Schedule(SyncConfig()), 7200, work={4000})
    assert len([at for at in polls if at < 3600]) <= 10
    assert 75 <= len([at for at in polls if 4000 <= at < 4300]) <= 84
    assert len([at for at in polls if at > 4310]) <= 8


def test_a_conversations_start_fetches_but_not_through_a_pause():
    schedule = Schedule(SyncConfig())
    after_a_round(schedule)
    schedule.conversation_began(2)
    assert schedule.due == 2
    after_a_round(schedule, 2, failed=True, pause=90)
    schedule.conversation_began(3), schedule.edited(3)
    assert schedule.due == 92
    assert after_a_round(schedule, 92, failed=True, pause=math.inf) == math.inf
    assert schedule.awaits_person
    schedule.resume()
    assert schedule.due < 200


def test_a_host_that_takes_no_push_is_still_read_and_seldom_asked_again():
    polls, pushes = live(Schedule(SyncConfig()), 300, edits={1}, refused=True)
    assert len(polls) >= 75 and 3 < len(pushes) <= 9


def test_failures_back_off_with_jitter_to_a_limit_and_a_success_ends_that():
    schedule = Schedule(SyncConfig(pull_seconds=30))
    waits = [after_a_round(schedule, failed=True) for _ in range(40)]
    assert waits[0] <= 8 < waits[2] < waits[4] and max(waits) <= 300
    assert len(set(waits[10:])) == 30 and min(waits[10:]) >= 150
    assert 27 <= after_a_round(schedule) <= 30


def test_a_pause_doubles_while_the_failure_lasts():
    schedule = Schedule(SyncConfig(pull_seconds=1))
    waits = [after_a_round(schedule, failed=True, pause=60) for _ in range(6)]
    assert waits == [60, 120, 240, 480, 600, 600]
    assert after_a_round(schedule, failed=True, pause=3600) == 3600


def test_a_round_gets_only_what_is_left_of_the_minutes_pushes():
    schedule = Schedule(SyncConfig())
    schedule.pushed(0), schedule.pushed(30, count=3)
    assert [schedule.pushes_left(now) for now in (40, 70, 100)] == [2, 3, 6]


def test_an_early_first_poll_shifts_the_later_ones():
    polls, _ = live(Schedule(SyncConfig(), first_poll_at=100), 600)
    assert polls[:2] == [0, 100] and len(polls) == 3 and polls[2] > 470


def test_work_with_many_stores_polls_each_less_often_but_for_the_one_in_use():
    seen, in_use = Schedule(SyncConfig()), Schedule(SyncConfig())
    in_use.worked(0)
    for schedule in (seen, in_use):
        schedule.worked(1, among=200)
    assert 70 < after_a_round(seen, 2) <= 80 and after_a_round(in_use, 2) <= 4


def test_work_with_many_stores_keeps_one_in_use_after_its_own_work_has_ended():
    schedule = Schedule(SyncConfig())
    schedule.worked(0), schedule.worked(299, among=200)
    assert schedule.is_in_use(598)
    schedule.worked(301, among=200)
    assert 70 < after_a_round(schedule, 302) <= 80


def test_edits_that_a_start_finds_go_out_and_are_no_sign_of_work():
    schedule = Schedule(SyncConfig())
    schedule.edited(0, is_live=False)
    assert after_a_round(schedule) == 1
    schedule.forget_edits()
    assert after_a_round(schedule, 1) > 300
