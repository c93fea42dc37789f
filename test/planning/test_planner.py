"""How the planner keeps to what the labels allow."""

from dataclasses import replace

import numpy as np
import pytest

from meem_nav.messages import Pace, Purpose, SubGoal
from meem_nav.sensing.geometry import STILL, Pose


@pytest.fixture
def proposals(floor_plan, robot_in):
    """Drive to one sub-goal in an empty room. `pace_at` takes the time."""

    def drive(purpose, pose, pace_at, duration_s):
        agent, simulator = robot_in(floor_plan((0.5, 0.5, 8, 8)), Pose(3, 3), None)
        sub_goal, made = SubGoal("1/0", 1, purpose, pose), []
        while simulator.time_s < duration_s:
            seen = agent.mapper.add_depth(simulator.depth(), simulator.state.pose)
            if patch := agent.mapper.take_patch():
                agent.map.apply(patch)
            seen = replace(seen, pace=pace_at(simulator.time_s))
            made.append(agent.planner.update(sub_goal, simulator.state, seen))
            simulator.step(made[-1].velocity, 0.1)
        return made

    return drive


@pytest.mark.parametrize("purpose", [Purpose.SEARCH, Purpose.CHECK, Purpose.OBJECT])
def test_a_search_drives_and_turns_no_faster_than_its_pace(proposals, purpose):
    made = proposals(purpose, Pose(2, 0, 2), lambda now_s: Pace(now_s, 0.25, 0.2), 30)
    assert made[-1].progress == "arrived"
    fastest = np.abs([proposal.velocity for proposal in made]).max(axis=0)
    assert fastest == pytest.approx((0.25, 0.2), abs=0.01)


def test_a_view_is_held_until_labels_taken_there_are_in_the_map(proposals):
    def arrival_s(delay_s):
        made = proposals(Purpose.SEARCH, Pose(yaw=1), lambda now_s: Pace(now_s - delay_s), 8)
        return next(proposal.stamp_s for proposal in made if proposal.progress == "arrived")

    assert arrival_s(3) - arrival_s(0) == pytest.approx(3, abs=0.15)


@pytest.mark.parametrize(("purpose", "stands"), [(Purpose.SEARCH, True), (Purpose.POSE, False)])
def test_only_a_search_stands_while_its_labels_are_very_late(proposals, purpose, stands):
    made = proposals(purpose, Pose(3), lambda now_s: Pace(now_s - 30), 3)
    assert all(proposal.velocity == STILL for proposal in made) == stands
