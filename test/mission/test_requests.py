import math

import pytest

from meem_nav.errors import InputError
from meem_nav.messages import Progress, Proposal, Purpose, Recall, SubGoal
from meem_nav.mission.mission import Mission
from meem_nav.mission.requests import read_request
from meem_nav.reasons import Reason
from meem_nav.sensing.geometry import STILL, Pose
from meem_nav.settings import Settings, load_settings


def read(text, settings=None, hint=None):
    return read_request("a", text, settings or Settings(), hint)


@pytest.mark.parametrize(
    "text",
    [
        "chair, tv, image:my dock order=given",
        "order = GIVEN; Chairs;the television;IMAGE: My  Dock;",
        "chair\r\ntv\r\nimage:my dock\r\norder=given\r\n",
        "\ufeffchair\uff0c\xa0tv,, image:\u201cmy dock\u201d, order=given",
    ],
)
def test_a_request_means_the_same_however_it_is_typed(text):
    goal = read(text)
    assert [task.name for task in goal.tasks] == ["chair", "tv", "image:my dock"]
    assert goal.order == "given"


def test_the_order_comes_from_the_settings_unless_the_request_gives_one():
    settings = load_settings(None, {"goals.order": "similarity"})
    orders = [
        read("bed, tv").order,
        *(read(f"bed, tv {it}", settings).order for it in ("", "order=auto")),
    ]
    assert orders == ["auto", "similarity", "auto"]


def test_a_hint_goes_to_the_first_search_and_a_pose_is_in_degrees():
    place, chair, tv = read("pose:2.5 -1 90, chair, tv", hint=Pose(1, 2, 3)).tasks
    assert (place.pose, chair.pose, tv.pose) == (Pose(2.5, -1, math.pi / 2), Pose(1, 2, 3), None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" , order=auto", "the goal is empty"),
        ("chair, piano", "unknown goal class 'piano'"),
        ("dock", "a stored goal is image:NAME"),
        ("chair, image:", "needs the name"),
        ("chair, tv order=best", "give one order"),
        ("chair order=given order=auto", "give one order"),
        ("pose:1,5 2 0", "between spaces"),
        ("pose:nan 2 0", "must be finite"),
        ("chair," * 21, "more than the 20"),
        ("x" * 5000, "over 4000 characters"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def answer(mission, purpose, **fields):
    sub_goal = SubGoal(mission.task.id, 1, purpose, Pose(1, 2), **fields)
    mission.follow((), sub_goal, Proposal(sub_goal.task_id, 1, 0, STILL, Progress.ARRIVED, 0, 0))


def test_goals_that_fail_do_not_lose_the_rest_and_the_outcome_names_each():
    mission = Mission(Settings())
    mission.start(read("chair, image:door, tv, image:dock"))
    for option, ending in ((2, Purpose.EXHAUSTED), (1, Purpose.UNREACHABLE), (1, Purpose.PLACE)):
        answer(mission, Purpose.NEXT, option=option)
        answer(mission, ending)
    answer(mission, Purpose.NEXT)
    answer(mission, Purpose.OBJECT)

    assert str(mission.outcome) == (
        "missed_goals: arrived at image:dock, chair; missed tv (not_found);"
        " missed image:door (unreachable)"
    )
    assert [(miss.index, miss.label) for miss in mission.outcome.missed] == [
        (2, "tv"),
        (1, "image:door"),
    ]


def test_a_canceled_tour_says_how_far_it_got():
    mission = Mission(Settings())
    mission.start(read("chair, tv"))
    answer(mission, Purpose.NEXT)
    answer(mission, Purpose.OBJECT)
    mission.end(Reason.CANCELED, "the client canceled it")
    assert mission.outcome.detail == "the client canceled it; arrived at chair"


def test_a_silent_memory_ends_a_goal_that_needs_it():
    mission = Mission(Settings())
    mission.start(read("image:dock"))
    for second in range(200):
        if second == 100:
            mission.hear_memory(Recall(mission.task.id, pending=5))
        mission.watch(float(second), Pose(), None)
    assert (mission.outcome.reason, mission.elapsed_s) == (Reason.NODE_LOST, 130)


@pytest.mark.parametrize(
    "text", ["Find a potted plant.", "go to the plant", "potted\u2013plant!", "look for plants?"]
)
def test_a_goal_may_be_typed_as_a_sentence(text):
    assert read_request("a", text, Settings()).tasks[0].label == "potted plant"
