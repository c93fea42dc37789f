"""GOME-NGU's task as a Gymnasium environment: five goals in a building, seen in the first person.

Importing this registers it as `meem_nav/Goals-v0`.
"""

import functools
import math
from typing import Any

import gymnasium
import numpy as np

from meem_nav.errors import InputError
from meem_nav.memory.priority import goal_rewards
from meem_nav.perception.features import shared_resnet
from meem_nav.planning.fast_marching import march
from meem_nav.policy.mlp import ACTION_SIZE, GOALS, OBSERVATION_SIZE
from meem_nav.sensing.geometry import Array, Pose
from meem_nav.sensing.glance import COLUMNS, ROWS, glance
from meem_nav.sim.buildings import generate_home
from meem_nav.sim.rover import Rover
from meem_nav.sim.scenario import standing_room
from meem_nav.sim.world import Thing, World

STEPS, REACH_M = 200, 1.0
_POST_M = (0.3, 0.3, 1.2)
_APART_M = 3.0
_FEATURE_CELL_M, _FEATURE_HEADINGS = 0.5, 8


class Course:
    """A generated home with a start, and a coloured post at each goal."""

    def __init__(self, seed: int) -> None:
        random = np.random.default_rng(seed)
        self.world: World = generate_home(random)
        roomy = standing_room(self.world)
        self.start, *places = self.world.random_poses(roomy, 2000, random)
        self.goals: list[Pose] = []
        clearance_m = self.world.clearance_m()
        # Posts stand in the open, where they close no way.
        for place in sorted(places, key=lambda it: clearance_m[self.world.cell_of(it)] < 1.0):
            apart_m = min(map(place.distance_to, [self.start, *self.goals]))
            if apart_m >= _APART_M and len(self.goals) < GOALS:
                self.goals.append(place)
                self.world.add(Thing(f"goal {len(self.goals)}", place, _POST_M))
        self.rover = Rover(self.world, ROWS, COLUMNS)
        cost = np.where(self.rover.is_free, np.float32(1), np.float32(np.inf))
        zones = (self.world.cells_near(Thing(None, it, (0, 0, 0)), REACH_M) for it in self.goals)
        self.travel_m = np.array([march(cost, np.stack(it, 1)) for it in zones]) * self.world.cell_m
        """GOALS x rows x columns: to within reach of each goal."""
        self.starts = roomy & np.isfinite(self.travel_m[0]) & (self.travel_m.min(axis=0) > 0)
        self._camera = Rover.camera(126, 224)
        self._features: dict[Pose, Array] = {}

    @functools.cached_property
    def between_m(self) -> Array:
        """The least travel from within reach of each goal to within reach of each other."""
        return np.array([self.travel_m[:, it == 0].min(axis=1) for it in self.travel_m])

    def travel_from(self, pose: Pose) -> Array:
        """Return the metres to within reach of each goal."""
        row, column = self.world.cell_of(pose)
        return self.travel_m[:, row, column].astype(float)

    @functools.cached_property
    def goal_features(self) -> Array:
        """ResNet-50's features of each goal, as it is seen on arriving from the start."""
        features = []
        for goal, travel_m in zip(self.goals, self.travel_m, strict=True):
            rim = self.world.centres_of(np.argwhere((travel_m > 0) & (travel_m < 0.2)))
            x, y = rim[np.hypot(*(rim - self.start[:2]).T).argmin()].tolist()
            features.append(self.feature(Pose(x, y, math.atan2(goal.y - y, goal.x - x))))
        return np.array(features)

    def feature(self, pose: Pose) -> Array:
        """Return that of a view. Nearby poses share the first one's, as each takes 40 ms."""
        steps = _FEATURE_CELL_M, _FEATURE_CELL_M, math.tau / _FEATURE_HEADINGS
        key = Pose(*(round(value / step) for value, step in zip(pose, steps, strict=True)))
        if key not in self._features:
            colour = self.rover.look(self._camera, pose)[0]
            self._features[key] = shared_resnet().feature((255 * colour).astype(np.uint8))
        return self._features[key]


course = functools.lru_cache(maxsize=4)(Course)


class GoalsEnv(gymnasium.Env[Array, Array]):
    """Actions are a step and a turn, each from -1 to 1.

    An observation is 8 x 16 x (red, green, blue, depth), flattened; x and y over 10 m, and the
    heading's cosine and sine; and what each goal now pays. That is the only reward: once for each
    goal, on coming within a metre. An episode ends at the last goal, or after 200 steps.
    """

    def __init__(
        self, building: int = 0, anywhere: bool = False, xi: float = 0.0, render_mode: None = None
    ) -> None:
        """`anywhere` draws each start. Goals pay 1 or, with `xi`, GOME's share of the best."""
        self.course, self._anywhere, self._xi = course(building), anywhere, xi
        self._rover = Rover(self.course.world, ROWS, COLUMNS)
        self._starts = self.course.world.random_poses(
            self.course.starts, 64, np.random.default_rng(0)
        )
        self.observation_space = gymnasium.spaces.Box(-10, 10, (OBSERVATION_SIZE,), np.float32)
        self.action_space = gymnasium.spaces.Box(-1, 1, (ACTION_SIZE,), np.float32)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Start an episode, at `options["start"]` if that is given."""
        super().reset(seed=seed)
        drawn = self._starts[self.np_random.integers(len(self._starts))]
        start = (options or {}).get("start", drawn if self._anywhere else self.course.start)
        self._rover.pose, self._steps, self._path_m = start, 0, 0.0
        self._order: tuple[int, ...] = ()
        self._price_goals()
        return self._observe(), self._info()

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """Drive one step."""
        if np.isnan(action).any():
            raise InputError("the action holds NaN")
        self._path_m += self._rover.drive(*np.clip(action, -1, 1).tolist())
        self._steps, reward = self._steps + 1, 0.0
        for index, goal in enumerate(self.course.goals):
            if index not in self._order and goal.distance_to(self._rover.pose) <= REACH_M:
                self._order, reward = (*self._order, index), float(self._rewards[index])
                self._price_goals()
        done = len(self._order) == GOALS
        return self._observe(), reward, done, not done and self._steps >= STEPS, self._info()

    def _price_goals(self) -> None:
        """Choose the priority goal. It pays 1, so that runs with and without xi have one scale."""
        rewards = np.array([index not in self._order for index in range(GOALS)], np.float32)
        if self._xi and rewards.sum() > 1:
            view = self.course.feature(self._rover.pose)
            rewards *= goal_rewards(view, self.course.goal_features, self._xi)
            rewards /= max(rewards.max(), 1e-12)
        self._rewards = rewards

    def _observe(self) -> Array:
        (colour, depth_m), (x, y, yaw) = self._rover.look(), self._rover.pose
        image = np.concatenate([colour, glance(depth_m)[..., None]], axis=2)
        place = x / 10, y / 10, math.cos(yaw), math.sin(yaw)
        return np.concatenate([image.ravel(), place, self._rewards], dtype=np.float32)

    def _info(self) -> dict[str, Any]:
        return {"pose": self._rover.pose, "order": self._order, "path_m": self._path_m}


gymnasium.register("meem_nav/Goals-v0", f"{__name__}:GoalsEnv")
