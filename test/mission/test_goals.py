import math

import pytest

from meem_nav.errors import InputError
from meem_nav.mission.goals import parse_class, pose_goal
from meem_nav.sensing.geometry import Pose

CLASSES = ("chair", "potted plant", "fire_extinguisher")


@pytest.mark.parametrize(
    ("text", "label"),
    [
        (" Chair\n", "chair"),
        ("potted   plant", "potted plant"),
        ("POTTED_PLANT", "potted plant"),
        ("fire_extinguisher", "fire_extinguisher"),
    ],
)
def test_a_class_is_recognised_whatever_its_case_and_spacing(text, label):
    assert parse_class(text, CLASSES) == label


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" ", "the goal is empty"),
        ("chiar", "did you mean 'chair'"),
        ("a housplant", "did you mean 'potted plant'"),
        ("piano", "the classes are chair, potted plant"),
        ("<root>\n" * 1000, "unknown goal class"),
    ],
)
def test_anything_else_is_refused_in_one_short_line(text, message):
    with pytest.raises(InputError, match=message) as error:
        parse_class(text, CLASSES)
    assert "\n" not in str(error.value)
    assert len(str(error.value)) < 200


COCO = ("couch", "tv", "potted plant", "refrigerator", "dining table", "toilet", "bench", "knife")
VOC = ("sofa", "tvmonitor", "pottedplant", "fridge", "table", "wc", "person", "skis")


@pytest.mark.parametrize("theirs", [COCO, VOC])
def test_the_usual_synonyms_work_in_both_directions(theirs):
    everyday = ("Settee", "the television", "houseplants", "a fridge", "tables", "LOO")
    for words in (COCO, VOC, everyday):
        assert [parse_class(word, theirs) for word in words[:6]] == list(theirs[:6])


@pytest.mark.parametrize(
    ("text", "classes", "label"),
    [
        ("benches", COCO, "bench"),
        ("some knives", COCO, "knife"),
        ("people", VOC, "person"),
        ("skis", ("ski", "skis"), "skis"),
        ("the glasses", ("glass", "glasses"), "glasses"),
        ("sofa", ("couch", "sofa"), "sofa"),
        ("a table", ("dining table", "table"), "table"),
        ("television", ("chair", "monitor/tv"), "monitor/tv"),
    ],
)
def test_plurals_and_articles_are_read_but_an_exact_name_comes_first(text, classes, label):
    assert parse_class(text, classes) == label


def test_many_classes_are_not_all_listed():
    classes = (*(f"kind {number}" for number in range(79)), "toilet")
    with pytest.raises(
        InputError, match=r"mean 'toilet'.*there are 80 classes, such as toilet"
    ) as error:
        parse_class("toilte", classes)
    assert len(str(error.value)) < 160


def test_the_robot_stops_only_at_the_last_of_several_poses():
    tasks = pose_goal("7", [Pose(1), Pose(2), Pose(3)]).tasks
    assert [task.pass_through for task in tasks] == [True, True, False]
    assert len({task.id for task in tasks}) == 3


@pytest.mark.parametrize("poses", [[], [Pose(math.nan)], [Pose(), Pose(yaw=math.inf)]])
def test_missing_or_infinite_poses_are_refused(poses):
    with pytest.raises(InputError):
        pose_goal("7", poses)
