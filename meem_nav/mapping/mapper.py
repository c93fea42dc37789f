"""Builds the semantic map from depth and labels."""

import math
import uuid
from collections import deque

import cv2
import numpy as np

from meem_nav.mapping import occupancy, stored_obstacles
from meem_nav.mapping.boxes import BoxView
from meem_nav.mapping.cells import CELL_M, FLOOR, KEEP_OUT, OBSTACLE, STORED_FLOOR
from meem_nav.mapping.cloud import Cloud, cloud_of, projection_of, view_of
from meem_nav.mapping.foliage import berth_outline
from meem_nav.mapping.labels import apply_labels
from meem_nav.mapping.laser import fuse_scan
from meem_nav.mapping.objects import ObjectMap
from meem_nav.mapping.pace import Pacer
from meem_nav.mapping.saving import MapExport
from meem_nav.mapping.stored import StoredMaps
from meem_nav.mapping.surfaces import Eye
from meem_nav.mapping.tiles import TILE, Box, TiledGrid
from meem_nav.messages import MapObject, MapPatch, RobotState, Surroundings
from meem_nav.sensing.frames import Detections, Frame, Labels
from meem_nav.sensing.geometry import Array, Pose
from meem_nav.sensing.localiser import Bookmark
from meem_nav.sensing.scans import Scan
from meem_nav.settings import Settings

MANOEUVRE_RADIUS_M = 1.8
"""The surroundings cover the body wherever its centre goes within this distance."""
_LABEL_DELAY_S = 6.0
_FIRST_DETECTION = 0.9
"""The confidence at which SemExp's mapping, which MEEM uses, takes a detection."""
_LABEL_MATCH_S = 0.3
_BLIND_SHARE = 0.05
_SMALL_JUMP_M = 0.08
_FROM_FILES = KEEP_OUT | STORED_FLOOR


class SemanticMapper:
    """Fuses frames into a dense window around the robot, and keeps the rest of the map in tiles."""

    def __init__(self, settings: Settings, stored: StoredMaps | None = None) -> None:
        """`stored` must be in the frame of the poses that will be given."""
        self._settings = settings
        self._cells = TiledGrid()
        self._witnesses = TiledGrid(channels=(occupancy.WITNESS_CHANNELS,))
        self._objects = ObjectMap(settings.mapping.classes)
        self._pacer = Pacer()
        self._recent: deque[Cloud] = deque()
        self._unsent: Box | None = None
        self._start: Pose | None = None
        self._near_m = MANOEUVRE_RADIUS_M + settings.robot.corner_radius_m + 0.1
        self._reach_tiles = math.ceil(max(settings.mapping.max_range_m, 6) / CELL_M / TILE)
        self._map_from_odom: Pose | None = None
        self._has_stored = stored is not None and stored.plan is not None
        for layer in stored.layers() if stored else ():
            box = Box.of(layer.row, layer.column, layer.cells)
            self._cells.write(box, self._cells.read(box) | layer.cells)
        self.lineage = stored.lineage if stored and stored.plan else uuid.uuid4().hex
        """The same wherever a pose means the same place."""
        self._restored = stored.sidecar.objects if stored and stored.sidecar else ()
        self._objects.restore(self._restored)
        self._load_window(self._window_at(0.0, 0.0))

    @property
    def objects(self) -> tuple[MapObject, ...]:
        """Every object seen so far; the same tuple while none changes."""
        return self._objects.objects

    def export(self, odometry: Bookmark | None = None) -> MapExport:
        """Return the map as it is saved."""
        # Objects of classes that this run does not know are not this run's to drop.
        others = (it for it in self._restored if it.label not in self._settings.mapping.classes)
        objects = (*self._objects.export(), *others)
        return MapExport(self.lineage, tuple(self.snapshot()), objects, odometry)

    def add_depth(self, depth: Frame, robot: Pose) -> Surroundings:
        """Map one depth frame, taken with the robot at this pose."""
        body, mapping = self._settings.robot, self._settings.mapping
        cloud, view = cloud_of(depth, mapping.max_range_m), view_of(depth, robot)
        x, y, yaw = map(float, robot)
        self._centre_on(x, y)
        if self._start is None:
            # The one assumption: whoever parked the robot left it room to turn on the spot.
            self._start = Pose(x, y, yaw)
            room_m = body.corner_radius_m + self._settings.safety.margin_m + 1.2 * CELL_M
            occupancy.stand_on(self._patch, x, y, yaw, 0.0, 0.0, room_m)
            stored_obstacles.clear_around(self._patch, x, y, room_m)
        occupancy.fuse(self._patch, cloud, mapping.step_height_m, body.passage_height_m)
        disc_m = view.blind_m + 2 * CELL_M
        if robot.distance_to(self._start) < disc_m:
            occupancy.clear_blind_disc(self._patch, cloud, self._start.x, self._start.y, disc_m)
        occupancy.stand_on(self._patch, x, y, yaw, body.length_m, body.width_m, 0.0)

        self._objects.check_depth(cloud)
        self._recent.append(cloud)
        while abs(cloud.stamp_s - self._recent[0].stamp_s) > _LABEL_DELAY_S:
            self._recent.popleft()
        points, obstacle_count = occupancy.points_near(self._patch, x, y, self._near_m)
        near = Box.around(x, y, self._near_m, CELL_M)
        cells = self._patch.cells[near.within(self._window)]
        berth = berth_outline(cells, near.column * CELL_M, near.row * CELL_M)
        points, obstacle_count = np.vstack([berth, points]), obstacle_count + len(berth)
        blind = cv2.countNonZero(cloud.depth_m) < _BLIND_SHARE * cloud.depth_m.size
        return Surroundings(depth.stamp_s, points, obstacle_count, view, blind, self._pacer.pace)

    def add_labels(self, labels: Labels) -> None:
        """Map labels with the recent depth nearest to their stamp, if there is any."""
        cloud = min(self._recent, key=lambda c: abs(c.stamp_s - labels.stamp_s), default=None)
        if cloud is None or abs(cloud.stamp_s - labels.stamp_s) > _LABEL_MATCH_S:
            return
        pixels = labels.image if isinstance(labels, Frame) else np.zeros(labels.shape, np.uint8)
        image, projection = np.require(pixels, np.uint8, ["C", "W"]), projection_of(labels)
        found, points = apply_labels(self._patch, cloud, image, projection)
        eye = float(cloud.origin[0]), float(cloud.origin[1])
        if isinstance(labels, Frame):
            self._objects.check_labels(cloud, image, projection)
            self._objects.add(found, points, eye)
        else:
            self._add_boxes(labels, cloud, projection, eye)
        self._pacer.add(labels.stamp_s, 2 * math.atan(image.shape[1] / 2 / labels.intrinsics.fx))

    def _add_boxes(self, seen: Detections, cloud: Cloud, projection: Array, eye: Eye) -> None:
        at_once = self._settings.search.belief == "first-detection"
        least, classes = _FIRST_DETECTION * at_once, self._settings.mapping.classes
        boxes = [box for box in seen.boxes if box.label in classes and box.confidence >= least]
        sightings = map(BoxView(cloud, seen, projection).sighting, boxes) if boxes else ()
        found = self._objects.add_sightings([*filter(None, sightings)], eye, trusted=at_once)
        self._objects.add_misses(cloud, projection, seen.shape, found)

    def add_scan(self, scan: Scan, robot: Pose) -> None:
        """Map one laser scan. The next surroundings include it."""
        self._centre_on(robot.x, robot.y)
        fuse_scan(self._patch, scan, robot, self._settings)

    def follow(self, state: RobotState) -> None:
        """Take each new state before the frames placed by it, to notice a SLAM's corrections."""
        earlier, self._map_from_odom = self._map_from_odom, state.map_from_odom
        if earlier is not None and earlier != state.map_from_odom:
            odom_pose = state.map_from_odom.inverse().compose(state.pose)
            self.follow_jump(earlier.compose(odom_pose), state.pose)

    def follow_jump(self, before: Pose, after: Pose) -> None:
        """Carry the surroundings along when a localiser moves the robot's pose abruptly.

        What is beside the body is out of view, and would otherwise be misplaced by the jump.
        """
        jump = before.inverse().compose(after)
        corner_m = math.hypot(jump.x, jump.y) + abs(jump.yaw) * self._settings.robot.corner_radius_m
        if self._start is None or corner_m < _SMALL_JUMP_M:
            return
        self._store_window()
        old_from_new = before.compose(after.inverse())
        old, new = (Box.around(p.x, p.y, self._near_m, CELL_M) for p in (before, after))
        cells, witnesses = self._cells.read(new), self._witnesses.read(new)
        targets = np.argwhere(np.ones(new.shape, bool))
        sources = old.cells_of(old_from_new.apply(new.centres_of(targets, CELL_M)), CELL_M)
        inside = old.holds(sources)
        target, source = tuple(targets[inside].T), tuple(sources[inside].T)
        moved, moved_witnesses = self._cells.read(old)[source], self._witnesses.read(old)[source]
        # What came from files belongs to the map's frame, and not to the robot's surroundings.
        unseen = stored_obstacles.are_stored(moved, moved_witnesses)
        moved[unseen], moved_witnesses[unseen] = 0, 0
        stays = stored_obstacles.are_stored(cells, witnesses)[target]
        stays &= (moved & (FLOOR | OBSTACLE)) == 0
        moved[stays], moved_witnesses[stays] = OBSTACLE, 0
        cells[target] = cells[target] & _FROM_FILES | moved & (0xFF ^ _FROM_FILES)
        witnesses[target] = moved_witnesses
        self._cells.write(new, cells)
        self._witnesses.write(new, witnesses)
        self._unsent = new.union(self._unsent)
        self._start = old_from_new.inverse().compose(self._start)
        self._recent.clear()
        self._load_window(self._window_at(after.x, after.y))

    def take_patch(self) -> MapPatch | None:
        """Return the tiles that changed since the last call, if any did."""
        self._store_changed_cells()
        changed, self._unsent = self._unsent, None
        return changed and self._patch_of(changed.coarser(TILE).finer(TILE))

    def snapshot(self) -> list[MapPatch]:
        """Return the whole map, for a replica that starts late."""
        self._store_changed_cells()
        return [self._patch_of(block) for block in self._cells.blocks(tiles_across=8)]

    def _patch_of(self, box: Box) -> MapPatch:
        return MapPatch(box.row, box.column, self._cells.read(box))

    def _window_at(self, x_m: float, y_m: float) -> Box:
        return Box.around(x_m, y_m, 0, CELL_M).coarser(TILE).grown(self._reach_tiles).finer(TILE)

    def _centre_on(self, x_m: float, y_m: float) -> None:
        if (window := self._window_at(x_m, y_m)) != self._window:
            self._store_window()
            self._load_window(window)

    def _load_window(self, window: Box) -> None:
        self._window = window
        self._stored = self._cells.read(window)
        layers = self._stored.copy(), self._witnesses.read(window)
        if self._has_stored:
            stored_obstacles.give_witnesses(*layers)
        self._patch = occupancy.Patch.at(window.row, window.column, *layers)

    def _store_window(self) -> None:
        self._store_changed_cells()
        self._witnesses.write(self._window, self._patch.witnesses)

    def _store_changed_cells(self) -> None:
        cells = self._patch.cells
        column, row, columns, rows = cv2.boundingRect(cv2.bitwise_xor(cells, self._stored))
        if rows:
            part = cells[row : row + rows, column : column + columns]
            box = Box.of(self._window.row + row, self._window.column + column, part)
            self._cells.write(box, part)
            self._stored[box.within(self._window)] = part
            self._unsent = box.union(self._unsent)
