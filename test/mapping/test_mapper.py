import math
from dataclasses import replace

import cv2
import numpy as np
import pytest

from meem_nav.mapping.cells import CELL_M, SEARCHED, to_occupancy
from meem_nav.mapping.mapper import SemanticMapper
from meem_nav.mapping.replica import MapReplica
from meem_nav.mapping.tiles import Box
from meem_nav.sensing.frames import Frame
from meem_nav.sensing.geometry import Pose
from meem_nav.settings import Settings
from meem_nav.sim.camera import Camera, CameraModel
from meem_nav.sim.world import Thing, World

START = Pose(10.0, 10.0)
FREE, BLOCKED, UNKNOWN = 0, 100, -1
MOUNTS = {
    "husky": CameraModel(),
    "level": CameraModel(height_m=0.7, tilt_deg=0),
    "low": CameraModel(height_m=0.3, tilt_deg=0),
    "mast": CameraModel(forward_m=-0.2, height_m=1.3, tilt_deg=30),
    "vga": CameraModel(width=640, height=480),
}


def box(x0, y0, x1, y1, height_m=2.0, bottom_m=0.0, label=None):
    centre = Pose(START.x + (x0 + x1) / 2, START.y + (y0 + y1) / 2)
    return Thing(label, centre, (x1 - x0, y1 - y0, height_m), bottom_m)


class Scene:
    """A wide floor and a mapper. Coordinates are metres from the start, as in the map."""

    def __init__(self, *things, model=MOUNTS["husky"]):
        self.world = World.from_walls(np.zeros((400, 800), bool), CELL_M)
        for thing in things:
            self.world.add(thing)
        self.camera = Camera(model, np.random.default_rng(0))
        self.mapper, self.replica, self.stamp_s = SemanticMapper(Settings()), MapReplica(), 0.0

    def frames(self, pose, camera=None, **noise):
        camera = camera or self.camera
        true_m, kinds = camera.cast(self.world, START.compose(pose))
        depth = camera.measure(true_m, **noise)
        classes = Settings().mapping.classes
        labels = np.array([0, *(classes.index(name) + 1 for name in self.world.labels)], np.uint8)
        placement = camera.intrinsics, pose.matrix() @ camera.floor_from_camera
        return Frame(self.stamp_s, depth, *placement), Frame(
            self.stamp_s, labels[kinds], *placement
        )

    def look(self, x=0.0, y=0.0, yaw=0.0, times=3, labelled=False, **noise):
        for _ in range(times):
            self.stamp_s += 0.1
            depth, labels = self.frames(Pose(x, y, yaw), **noise)
            surroundings = self.mapper.add_depth(depth, Pose(x, y, yaw))
            if labelled:
                self.mapper.add_labels(labels)
        return surroundings

    def drive(self, to_x, **options):
        for x in np.arange(0, to_x + 0.01, 0.05):
            surroundings = self.look(x, times=1, **options)
        return surroundings

    def cells(self, x0=-8.0, y0=-8.0, x1=8.0, y1=8.0):
        if patch := self.mapper.take_patch():
            self.replica.apply(patch)
        return self.replica.cells.read(Box(*(round(edge / CELL_M) for edge in (y0, x0, y1, x1))))

    def occupancy(self, *area):
        return to_occupancy(self.cells(*area))

    def obstacles(self):
        return (np.argwhere(self.occupancy() == BLOCKED)[:, ::-1] + 0.5) * CELL_M - 8


@pytest.mark.parametrize("model", MOUNTS.values(), ids=MOUNTS)
def test_bare_floor_is_free_ahead_and_unknown_behind(model):
    scene = Scene(model=model)
    scene.look()
    assert len(scene.obstacles()) == 0
    assert (scene.occupancy(0, -0.2, 2.5, 0.2) == FREE).all()
    assert (scene.occupancy(-3, -3, -0.8, 3) == UNKNOWN).all()


@pytest.mark.parametrize("model", MOUNTS.values(), ids=MOUNTS)
def test_a_low_box_is_mapped_within_two_cells(model):
    scene = Scene(box(2.0, 0.4, 2.2, 0.6, height_m=0.2), model=model)
    scene.look()
    assert (scene.occupancy(1.95, 0.4, 2.05, 0.6) == BLOCKED).any(axis=1).all()
    assert np.abs(scene.obstacles() - (2.1, 0.5)).max() <= 0.1 + 2 * CELL_M


def test_the_blind_distance_follows_from_the_mount():
    # The lowest ray is 15 + 29 degrees down, from 0.6 m up and 0.4 m ahead.
    view = Scene().look().view
    assert view.blind_m == pytest.approx(0.4 + 0.6 / math.tan(math.radians(44)), abs=0.03)
    assert (view.forward_m, view.half_angle_rad) == pytest.approx((0.4, math.radians(43.5)))


def test_floor_behind_a_low_box_is_not_cleared_by_rays_that_pass_over_it():
    # From 0.6 m up at x = 0.4, a 0.3 m edge at x = 1.7 hides the floor up to x = 3.0.
    scene = Scene(box(1.5, -1, 1.7, 1, height_m=0.3))
    scene.look()
    assert (scene.occupancy(1.85, -0.5, 2.7, 0.5) == UNKNOWN).all()
    assert (scene.occupancy(3.3, -0.5, 3.8, 0.5) == FREE).mean() > 0.9


def test_a_low_box_is_remembered_after_it_passes_under_the_view():
    scene = Scene(box(2.0, -0.2, 2.2, 0.2, height_m=0.1))
    scene.drive(to_x=1.4)
    scene.look(1.4, times=10)
    assert (scene.occupancy(1.95, -0.2, 2.05, 0.2) == BLOCKED).any(axis=1).all()


@pytest.mark.parametrize("bottom_m", [0.3, 0.55, 0.72])
def test_a_thin_overhang_stays_an_obstacle_although_the_floor_under_it_is_seen(bottom_m):
    scene = Scene(box(3.0, -0.5, 3.6, 0.5, height_m=0.03, bottom_m=bottom_m))
    scene.drive(to_x=2.35)
    scene.look(2.35, times=10)
    assert (scene.occupancy(2.95, -0.5, 3.05, 0.5) == BLOCKED).any(axis=1).all()


@pytest.mark.parametrize(("bottom_m", "is_free"), [(0.9, False), (1.05, True)])
def test_an_overhang_above_the_robot_must_leave_headroom(bottom_m, is_free):
    scene = Scene(box(2.5, -0.5, 3.0, 0.5, height_m=0.3, bottom_m=bottom_m), model=MOUNTS["level"])
    scene.drive(to_x=1.0)
    assert (scene.occupancy(2.4, -0.5, 3.1, 0.5) == FREE).all() == is_free


def test_a_drop_is_an_obstacle_from_its_near_edge():
    scene = Scene(box(2.5, -1, 4.0, 1, height_m=-1))
    scene.drive(to_x=1.2)
    assert not (scene.occupancy(2.55, -0.9, 3.7, 0.9) == FREE).any()
    assert (scene.occupancy(2.45, -0.5, 2.65, 0.5) == BLOCKED).any(axis=1).all()
    assert (scene.occupancy(1.0, -0.4, 2.4, 0.4) == FREE).all()


def test_a_trench_is_not_taken_for_floor_from_afar():
    scene = Scene(box(2.8, -1, 3.15, 1, height_m=-1))
    scene.look(0.0, times=10)
    assert not (scene.occupancy(2.87, -0.5, 3.05, 0.5) == FREE).any()
    assert (scene.occupancy(1.5, -0.5, 2.6, 0.5) == FREE).all()


def test_noisy_depth_leaves_a_corridor_open_and_without_pinholes():
    scene = Scene(box(-1, 0.75, 9, 0.9), box(-1, -0.9, 9, -0.75))
    scene.drive(to_x=4.0, holes=0.1, strays=0.01, labelled=True)
    assert (scene.occupancy(1.2, -0.65, 6.0, 0.65) == FREE).all()
    assert (scene.cells(1.2, -0.65, 6.0, 0.65) & SEARCHED).all()


def test_noisy_depth_still_shows_a_table_leg():
    scene = Scene(box(3.0, 0.5, 3.05, 0.55, height_m=0.7))
    scene.drive(to_x=1.5, holes=0.1, strays=0.01)
    near = scene.obstacles()[scene.obstacles()[:, 0] < 4.0]
    assert len(near) > 0
    assert np.abs(near - (3.025, 0.525)).max() <= 2 * CELL_M


@pytest.mark.parametrize("far_wall_m", [4.0, 20.0], ids=["room", "hall"])
@pytest.mark.parametrize("model", MOUNTS.values(), ids=MOUNTS)
def test_a_doorway_reopens_when_a_person_leaves_it(model, far_wall_m):
    person, far_wall = box(2.0, -0.25, 2.3, 0.25, 1.7), box(far_wall_m, -3, far_wall_m + 0.2, 3)
    scene = Scene(box(2.0, 0.5, 2.15, 3), box(2.0, -3, 2.15, -0.5), person, far_wall, model=model)
    scene.look(times=10)
    assert (scene.occupancy(1.9, -0.25, 2.1, 0.25) == BLOCKED).any(axis=1).all()
    scene.world.remove(person)
    scene.look(times=4)
    assert (scene.occupancy(1.5, -0.4, 2.6, 0.4) == FREE).all()
    assert (scene.occupancy(1.9, 0.5, 2.1, 1.3) == BLOCKED).any(axis=1).all()


@pytest.mark.parametrize("nothing", [0.0, np.nan, np.inf, -np.inf])
def test_a_frame_without_depth_clears_nothing_and_is_called_blind(nothing):
    scene = Scene(box(2.0, -2, 2.2, 2))
    assert not scene.look().blind
    before, (depth, _) = scene.cells(), scene.frames(Pose())
    for _ in range(10):
        empty = replace(depth, image=np.full_like(depth.image, nothing))
        assert scene.mapper.add_depth(empty, Pose()).blind
    np.testing.assert_array_equal(scene.cells(), before)


def test_a_wall_that_stops_giving_depth_is_kept_although_the_floor_before_it_is_seen():
    scene = Scene(box(2.0, -2, 2.2, 2))
    scene.look()
    depth, _ = scene.frames(Pose())
    glare = replace(depth, image=np.where(depth.image < 1.3, depth.image, 0))
    for _ in range(10):
        scene.mapper.add_depth(glare, Pose())
    assert (scene.occupancy(1.9, -1, 2.1, 1) == BLOCKED).any(axis=1).all()


def test_surroundings_place_a_door_frame_finer_than_a_cell():
    # Driving 2 cm off the map's idea of the place moves the frame off the grid lines.
    scene = Scene(box(1.5, 0.45, 1.65, 2), box(1.5, -2, 1.65, -0.45))
    depth, _ = scene.frames(Pose(y=0.02))
    depth = replace(depth, map_from_camera=scene.camera.floor_from_camera)
    around = scene.mapper.add_depth(depth, Pose())
    y = around.points[: around.obstacle_count, 1]
    assert (y[y > 0].min(), y[y < 0].max()) == pytest.approx((0.43, -0.47), abs=0.012)


def test_surroundings_fence_off_the_floor_that_was_never_seen():
    around = Scene().look()
    assert around.obstacle_count == 0
    behind = around.points[around.points[:, 0] < 0]
    # A turn on the spot sweeps 0.60 m; the start is given that, the margin and a cell.
    assert np.hypot(*behind.T) == pytest.approx(0.69, abs=CELL_M)


def test_labels_from_a_narrower_lens_land_on_the_object_at_its_edge():
    scene = Scene(box(2.5, 0.9, 3.0, 1.4, 0.9, label="chair"), box(4.0, -4, 4.2, 4))
    colour = Camera(
        CameraModel(across_deg=69, down_deg=42, height_m=0.63), np.random.default_rng(1)
    )
    scene.look()
    scene.mapper.add_labels(scene.frames(Pose(), colour)[1])
    (chair,) = scene.mapper.objects
    assert chair.label == "chair"
    assert np.abs(np.array(chair.points) - (2.75, 1.15)).max() <= 0.25 + 0.1
    # Depth sees 43 degrees to each side and colour 35: what lies between is mapped, not searched.
    between = 2.35, -1.7, 2.45, -1.6
    assert (scene.occupancy(*between) == FREE).all()
    assert not (scene.cells(*between) & SEARCHED).any()


def test_late_labels_are_mapped_with_the_depth_of_their_own_stamp():
    scene = Scene(box(2.0, -0.25, 2.5, 0.25, 0.9, label="chair"), box(4.0, -4, 4.2, 4))
    scene.look()
    _, labels = scene.frames(Pose())
    for turn in range(1, 16):
        scene.look(yaw=0.08 * turn, times=1)
    scene.mapper.add_labels(labels)
    (chair,) = scene.mapper.objects
    assert np.abs(np.array(chair.points) - (2.0, 0.0)).max() <= 0.3


def test_labels_older_than_all_kept_depth_are_dropped():
    scene = Scene(box(2.0, -0.25, 2.5, 0.25, 0.9, label="chair"))
    _, labels = scene.frames(Pose())
    scene.look(times=70)
    scene.mapper.add_labels(labels)
    assert scene.mapper.objects == ()


def test_only_labels_search_and_not_through_a_wall():
    scene = Scene(box(3.0, -4, 3.2, 4))
    scene.look()
    assert not (scene.cells(1.0, -0.4, 2.9, 0.4) & SEARCHED).any()
    scene.look(labelled=True)
    assert (scene.cells(1.0, -0.4, 2.9, 0.4) & SEARCHED).all()
    assert not scene.cells(3.2, -4, 6, 4).any()


def test_a_wall_outlasts_a_long_drive_and_reaches_a_late_reader():
    scene = Scene(box(2.0, 1.0, 3.0, 1.2))
    for x in range(25):
        scene.look(x)
        scene.cells()
    late = MapReplica()
    for patch in scene.mapper.snapshot():
        late.apply(patch)
    everything = scene.replica.cells.bounds
    np.testing.assert_array_equal(late.cells.read(everything), scene.replica.cells.read(everything))
    around = scene.look(2.5, yaw=-math.pi / 2)
    wall = around.points[: around.obstacle_count]
    assert np.abs(wall - (2.5, 1.1)).max(axis=0) == pytest.approx((0.5, 0.1), abs=0.1)


def test_an_unchanged_map_sends_no_patch():
    scene = Scene()
    scene.look()
    assert scene.mapper.take_patch() is not None
    assert scene.mapper.take_patch() is None


def test_a_jump_of_the_pose_carries_near_obstacles_along():
    scene = Scene(box(1.5, -0.3, 1.7, 0.3))
    scene.look()
    before = scene.obstacles()
    scene.mapper.follow_jump(Pose(), Pose(0.3, -0.2))
    np.testing.assert_allclose(scene.obstacles(), before + np.array([0.3, -0.2]), atol=1e-9)


def test_a_rolled_camera_maps_the_same_box():
    scene = Scene(box(2.0, -0.1, 2.2, 0.1, height_m=0.2))
    depth, _ = scene.frames(Pose())
    fx, fy, cx, cy = depth.intrinsics
    on_its_side = Frame(
        0.0,
        cv2.rotate(depth.image, cv2.ROTATE_90_CLOCKWISE),
        depth.intrinsics._make((fy, fx, cy, cx)),
        depth.map_from_camera @ Pose(yaw=-math.pi / 2).matrix(),
    )
    scene.mapper.add_depth(on_its_side, Pose())
    assert 0 < np.abs(scene.obstacles() - (2.1, 0.0)).max() <= 0.1 + 2 * CELL_M


@pytest.mark.parametrize("error", [Pose(400.0), Pose(-7.0), Pose(0.0, 9.0, -1.5)])
def test_a_camera_placed_far_from_the_body_leaves_the_body_on_its_floor(error):
    scene = Scene(box(1.2, -2, 4.0, 2, height_m=-1))
    depth, _ = scene.frames(Pose())
    misplaced = replace(depth, map_from_camera=error.matrix() @ depth.map_from_camera)
    scene.mapper.add_depth(misplaced, Pose())
    assert (scene.occupancy(-0.4, -0.3, 0.4, 0.3) == FREE).all()


@pytest.mark.parametrize(
    ("width_m", "bottom_m", "berth_m"),
    [(0.1, 0.6, 0.25), (0.1, 0.0, 0.0), (1.0, 0.6, 0.0)],
    ids=["a leaf", "a post", "a table top"],
)
def test_only_what_is_thin_and_hangs_free_gets_a_berth(width_m, bottom_m, berth_m):
    scene = Scene(box(2, -width_m / 2, 2.1, width_m / 2, 0.15, bottom_m), box(4, -3, 4.2, 3))
    near = scene.look()
    assert near.points[: near.obstacle_count, 0].min() == pytest.approx(2 - berth_m, abs=0.04)
    scene.cells()
    _, clearance_cm = scene.replica.plan_layers(Box.around(1.45, 0, 0, 2 * CELL_M))
    assert clearance_cm.item() == pytest.approx(60 - 100 * berth_m, abs=6)


def test_a_drop_is_marked_up_to_its_far_rim():
    scene = Scene(box(2, -0.5, 3, 0.5, height_m=-1.0))
    scene.look()
    assert scene.obstacles()[:, 0].max() == pytest.approx(3, abs=0.08)
