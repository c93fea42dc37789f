"""The agent's map from above, over a faint true floor plan."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from meem_nav.agent import Agent
from meem_nav.mapping.cells import BLOCKED, CELL_M, FLOOR, SEARCHED
from meem_nav.mapping.tiles import Box
from meem_nav.messages import MapObject, Purpose
from meem_nav.policy.search import ValueMap
from meem_nav.sensing.geometry import Array, Pose
from meem_nav.sim.scenario import Scenario
from meem_nav.sim.simulator import Simulator
from meem_nav.sim.world import TOP_CM, WALL_CM

Colour = tuple[int, int, int]
UNSEEN, UNSEEN_THING, UNSEEN_WALL = (222, 225, 230), (205, 209, 216), (188, 193, 202)
SEEN, OBSTACLE_INK = (255, 255, 255), (35, 40, 52)
GOAL, OTHER_OBJECT, TRACK, PLAN = (225, 40, 70), (150, 110, 200), (30, 110, 230), (20, 165, 100)
ROBOT, VALUE, CANDIDATE = (250, 190, 20), (255, 130, 0), (0, 185, 200)
_BORDER_M = 5.0
_SUBPIXEL_BITS = 4


@dataclass(frozen=True)
class Snapshot:
    """What the agent believes at one moment, in its own map's frame, and where it truly is."""

    pose: Pose
    body_m: tuple[float, float]
    corner: Pose
    cells: Array
    objects: tuple[MapObject, ...]
    values: ValueMap | None
    plan: Array
    sub_goal: Pose | None
    approached: int | None
    """The id of the object that it means to stop at."""

    @classmethod
    def of(cls, agent: Agent, simulator: Simulator) -> "Snapshot":
        """Copy what is to be drawn."""
        box = agent.map.cells.bounds or Box(0, 0, 1, 1)
        sub_goal = agent.sub_goal
        return cls(
            simulator.pose,
            (simulator.robot.length_m, simulator.robot.width_m),
            Pose(box.column * CELL_M, box.row * CELL_M),
            agent.map.cells.read(box),
            agent.mapper.objects,
            agent.selector.exploration_value,
            agent.planner.plan,
            sub_goal.pose if sub_goal else None,
            sub_goal.object_id if sub_goal and sub_goal.purpose is Purpose.OBJECT else None,
        )


class PlanView:
    """Draws the square of the world that holds a whole track."""

    def __init__(self, scenario: Scenario, track: Sequence[Pose], side_px: int) -> None:
        self._scenario, self._size = scenario, (side_px, side_px)
        world, goal = scenario.world, scenario.goal
        places = np.array([scenario.start, *track, *([goal] if isinstance(goal, Pose) else [])])
        extent_m = np.array(world.grid.shape[1::-1]) * world.cell_m
        low = np.maximum(places[:, :2].min(axis=0) - _BORDER_M, 0)
        high = np.minimum(places[:, :2].max(axis=0) + _BORDER_M, extent_m)
        self._px_per_m = scale = side_px / (high - low).max()
        x, y = (low + high) / 2
        self._pixel_from_world = np.array(
            [[scale, 0, side_px / 2 - scale * x], [0, -scale, side_px / 2 + scale * y]]
        )
        self._background = np.full((side_px, side_px, 3), UNSEEN_WALL, np.uint8)
        tops = world.grid[..., TOP_CM]
        self._paint(self._background, tops != WALL_CM, Pose(), world.cell_m, UNSEEN_THING)
        self._paint(self._background, tops == 0, Pose(), world.cell_m, UNSEEN)

    def draw(self, now: Snapshot, track: Sequence[Pose]) -> Image.Image:
        """Return the picture of one moment, with the track that led to it."""
        image, start, goal = self._background.copy(), self._scenario.start, self._scenario.goal
        corner = start.compose(now.corner)
        self._paint(image, 0.55 * ((now.cells & SEARCHED) != 0), corner, CELL_M, SEEN)
        self._paint(image, (now.cells & FLOOR) != 0, corner, CELL_M, SEEN)
        if value := now.values:
            strength = np.where(np.isnan(value.values), 0, 0.12 + 0.75 * value.values**2)
            origin = start.compose(Pose(value.x_m, value.y_m))
            self._paint(image, strength, origin, value.cell_m, VALUE)
        self._paint(image, (now.cells & BLOCKED) != 0, corner, CELL_M, OBSTACLE_INK)
        for thing in self._scenario.world.things:
            if thing.label is not None and thing.label == goal:
                self._line(image, _outline(thing.pose, *thing.size_m[:2]), GOAL, 1)
        for item in sorted(now.objects, key=lambda item: item.label == goal):
            believed = item.settled or item.id == now.approached
            if item.label != goal and not believed:
                continue
            colour = OTHER_OBJECT if item.label != goal else GOAL if believed else CANDIDATE
            for point in start.apply(np.array(item.points)):
                self._line(
                    image, np.array([point, point]), colour, math.ceil(0.12 * self._px_per_m)
                )
        self._line(image, start.apply(now.plan), PLAN, 2)
        self._line(image, np.reshape(track, (-1, 3))[:, :2], TRACK, 2)
        if now.sub_goal:
            self._arrow(image, start.compose(now.sub_goal), PLAN)
        if isinstance(goal, Pose):
            self._arrow(image, goal, GOAL)
        body = self._pixels(_outline(now.pose, *now.body_m))
        cv2.fillPoly(image, [body], ROBOT, cv2.LINE_AA, _SUBPIXEL_BITS)
        self._arrow(image, now.pose, OBSTACLE_INK)
        return Image.fromarray(image)

    def _paint(self, image: Array, cover: Array, corner: Pose, cell_m: float, ink: Colour) -> None:
        first = corner.compose(Pose(cell_m / 2, cell_m / 2)).matrix()[np.ix_([0, 1, 3], [0, 1, 3])]
        pixel_from_cell = self._pixel_from_world @ first @ np.diag([cell_m, cell_m, 1])
        alpha = cv2.warpAffine(cover.astype(np.float32), pixel_from_cell, self._size)
        image[:] = cv2.blendLinear(np.full_like(image, ink), image, alpha, 1 - alpha)

    def _pixels(self, points: Array) -> Array:
        pixels = points @ self._pixel_from_world[:, :2].T + self._pixel_from_world[:, 2]
        return np.asarray(np.rint(pixels * 2**_SUBPIXEL_BITS), np.int32)

    def _line(self, image: Array, points: Array, ink: Colour, width_px: int) -> None:
        if len(points):
            pixels = [self._pixels(points)]
            cv2.polylines(image, pixels, False, ink, width_px, cv2.LINE_AA, _SUBPIXEL_BITS)

    def _arrow(self, image: Array, pose: Pose, ink: Colour) -> None:
        self._line(image, pose.apply(np.array([(-0.1, 0.2), (0.25, 0), (-0.1, -0.2)])), ink, 2)


def _outline(pose: Pose, length_m: float, width_m: float) -> Array:
    corners = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1), (1, 1)])
    return pose.apply(corners * (length_m / 2, width_m / 2))
