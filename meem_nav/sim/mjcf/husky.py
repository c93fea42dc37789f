"""A skid-steer base on four wheels that slip."""

import itertools
import math

import mujoco
import numpy as np

from meem_nav.sensing.geometry import STILL, Pose, Velocity, wrap
from meem_nav.settings.core import RobotSettings
from meem_nav.sim.base import Base, BaseFlaws
from meem_nav.sim.mjcf.scene import Scene
from meem_nav.sim.mjcf.shapes import GEOM
from meem_nav.sim.mjcf.solids import add_solids
from meem_nav.sim.mjcf.stage import FLOOR_M

_LONGEST_STEP_S = 0.005
_TRACK_MULTIPLIER = 1.875
"""Clearpath's controller allows for skidding by this much."""
_BODY_KG, _WHEEL_KG = 40.0, 2.6
_SERVO_GAIN, _TORQUE_NM = 400.0, 40.0
_SIDES = np.array([1, 1, -1, -1])
"""Which wheels are on the left."""


class Husky(Base):
    """Its odometry is that of a Husky's filter: speed from the wheels, and yaw from a gyro."""

    def __init__(self, scene: Scene, start: Pose, robot: RobotSettings, flaws: BaseFlaws) -> None:
        super().__init__(scene.world, start, robot, flaws)
        # A Husky's proportions, within whatever footprint is set.
        self._radius_m, self._track_m = robot.length_m / 6, 0.85 * robot.width_m
        spec = mujoco.MjSpec()
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
        self._floors = add_solids(spec, scene, robot.height_m)
        self._add_robot(spec)
        self._model = spec.compile()
        self._data = mujoco.MjData(self._model)
        self.place(start)

    def place(self, pose: Pose) -> None:
        """Stand the robot somewhere else. Its odometry follows."""
        self.odometry = self.odometry.compose(self.pose.inverse().compose(pose))
        self.pose, self.velocity, self._driven = pose, STILL, STILL
        mujoco.mj_resetData(self._model, self._data)
        half_yaw = pose.yaw / 2
        self._data.qpos[:7] = pose.x, pose.y, 0, math.cos(half_yaw), 0, 0, math.sin(half_yaw)

    def _move(self, step_s: float) -> None:
        data, (speed, turn) = self._data, self._driven
        skew_mps = turn * _TRACK_MULTIPLIER * self._track_m / 2
        data.ctrl[:] = (speed - _SIDES * skew_mps) / self._radius_m
        steps = math.ceil(step_s / _LONGEST_STEP_S - 1e-9) or 1
        self._model.opt.timestep = step_s / steps
        rolled_rad = sum(data.qpos[7:].tolist())
        mujoco.mj_step(self._model, data, steps)

        x, y, _, w, i, j, k, *wheels_rad = data.qpos.tolist()
        pose = Pose(x, y, math.atan2(2 * (w * k + i * j), 1 - 2 * (j * j + k * k)))
        rolled_m = (sum(wheels_rad) - rolled_rad) / len(wheels_rad) * self._radius_m
        self.velocity = Velocity(rolled_m / step_s, wrap(pose.yaw - self.pose.yaw) / step_s)
        self.travelled_m += pose.distance_to(self.pose)
        self.pose = pose
        self._reckon(step_s)
        # The floor's geoms come first, and the robot does not touch itself.
        if any(min(pair) >= self._floors for pair in data.contact.geom.tolist()):
            self._count_contact()

    def _add_robot(self, spec: mujoco.MjSpec) -> None:
        robot, radius_m = self._robot, self._radius_m
        half_m = np.array([robot.length_m, robot.width_m, robot.height_m - FLOOR_M]) / 2
        body = spec.worldbody.add_body(explicitinertial=True, mass=_BODY_KG, ipos=[0, 0, radius_m])
        body.inertia = _BODY_KG * radius_m**2 * np.array([0.7, 1.6, 2.0])
        body.add_freejoint()
        own = {"contype": 0, "conaffinity": 1}
        body.add_geom(type=GEOM.mjGEOM_BOX, size=half_m, pos=[0, 0, FLOOR_M + half_m[2]], **own)
        for side, end in itertools.product((1, -1), repeat=2):
            name = f"wheel{side}{end}"
            wheel = body.add_body(pos=[end * 1.55 * radius_m, side * self._track_m / 2, radius_m])
            # Without the drivetrain's inertia, the wheels judder in a turn.
            wheel.add_joint(name=name, axis=[0, 1, 0], armature=2.0)
            wheel.add_geom(
                type=GEOM.mjGEOM_ELLIPSOID,
                size=[radius_m, (robot.width_m - self._track_m) / 2, radius_m],
                mass=_WHEEL_KG,
                friction=[0.8, 0, 0],
                priority=1,
                **own,
            )
            servo = spec.add_actuator(target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
            servo.biastype, servo.forcerange = (
                mujoco.mjtBias.mjBIAS_AFFINE,
                [-_TORQUE_NM, _TORQUE_NM],
            )
            servo.gainprm[0], servo.biasprm[2] = _SERVO_GAIN, -_SERVO_GAIN
