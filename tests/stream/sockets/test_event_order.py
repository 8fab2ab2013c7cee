import itertools

from hypothesis import given
from hypothesis import strategies as st

from irwatch.stream.messages import Event, Status
from irwatch.stream.sockets.event_order import EventOrder
from irwatch.stream.sockets.requests import Missed

SERIES = ("s", "gate")


def event(id, run="r", store="s"):
    return Event(camera="gate", run=run, id=id, store=store, type="tamper", frame=0, time=0)


def status(last, first=1, uptime=100, store="s"):
    return Status(
        camera="gate",
        run="r",
        state="online",
        timestamp=0,
        uptime=uptime,
        cameras=["gate"],
        store=store,
        first_event=first,
        last_event=last,
    )


def ids(events):
    return [one.id for one in events]


@given(st.lists(st.integers(1, 30)), st.integers(1, 7))
def test_whatever_arrives_all_is_delivered_once_in_order(arrivals, page):
    order, delivered = EventOrder(after=0), []
    for id in arrivals:
        delivered += order.event(event(id))
    order.status(status(30), 0)
    for now in itertools.count():
        questions = list(order.questions(now))
        if not questions:
            break
        ((series, after),) = questions
        answer = Missed("s", 30, 0, [event(id) for id in range(after + 1, 31)][:page])
        delivered += order.answer(series, after, answer) + order.answer(series, after, answer)
    assert ids(delivered) == list(range(1, 31))
    assert order.lost == 0


def test_a_late_subscriber_starts_with_the_new_and_an_early_one_with_the_run():
    for listening, questions in [(1, []), (101, [(SERIES, 4)])]:
        order = EventOrder(after=None)
        order.status(status(9, first=5), listening)
        assert list(order.questions(0)) == questions


def test_expired_events_are_counted_and_reported(caplog):
    order = EventOrder(after={"gate": 2})
    assert order.event(event(9)) == []
    assert ids(order.answer(SERIES, 2, Missed("s", 9, 5, [event(8), event(9)]))) == [8, 9]
    assert order.lost == 5
    assert "Events 3 to 7 of gate have expired" in caplog.text


def test_alarms_wait_for_a_service_that_is_down_but_not_for_a_shut_port():
    order = EventOrder(after=0)
    order.event(event(3))
    for now in range(100):
        list(order.questions(now))
    assert order.unanswered() == []
    for now in range(100, 112):
        order.status(status(3), 0)
        list(order.questions(now))
    assert order.unanswered() == [SERIES]
    assert ids(order.give_up(SERIES, "are out of reach")) == [3]


def test_new_alarms_are_never_taken_for_repeats():
    order = EventOrder(after=500)
    assert ids(order.event(event(7))) == [7], "the id given was of another store"
    assert ids(order.event(event(3, run="later"))) == [3], "the store was restored from a backup"
    assert ids(order.event(event(1, store="new"))) == [1]
