"""Times the hot paths, each in turn with its baseline so that both meet the same load."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from meem_nav.errors import InputError
from meem_nav.evaluation.speed_scenes import Errand, marching_problem
from meem_nav.mapping.mapper import SemanticMapper
from meem_nav.mapping.replica import PLAN_CELL_M, MapReplica
from meem_nav.mapping.tiles import Box
from meem_nav.messages import Recollection, Task
from meem_nav.planning.fast_marching import descend, march
from meem_nav.planning.travel import TravelCosts
from meem_nav.policy.search import Search
from meem_nav.ros import ROS_PACKAGES
from meem_nav.sensing.frames import Frame
from meem_nav.sensing.geometry import Array, Pose
from meem_nav.settings import Settings

Row = dict[str, str | float]
_WARM_UP_FRAMES = 10
_STEPS_PER_CHOICE = 25
_WINDOW_M = 12.0
_AGREEMENT = 0.005


@dataclass(frozen=True)
class Bench:
    """What every case is given."""

    settings: Settings
    data: Path | None = None
    """The folder of real maps. Without it, maps of the same sizes are generated."""
    effort: float = 1.0
    """Scales the number of timed runs."""

    def runs(self, usual: int) -> range:
        """Return the timed runs of a case."""
        return range(max(round(usual * self.effort), 1))


def row_of(case: str, times_ms: list[float], **baseline_ms: list[float]) -> Row:
    """Summarise a case's times, and those of the one baseline that may have run beside it."""
    median_ms, p99_ms = np.percentile(times_ms, [50, 99]).tolist()
    row: Row = {"case": case, "ms": round(median_ms, 3), "p99_ms": round(p99_ms, 3)}
    for name, theirs_ms in baseline_ms.items():
        row |= {"baseline": name, "ratio": round(float(np.median(theirs_ms)) / median_ms, 2)}
    return row


def _timed(times_ms: list[float], work: Callable[..., Any], *arguments: Any) -> Any:
    started_s = time.perf_counter()
    result = work(*arguments)
    times_ms.append(1e3 * (time.perf_counter() - started_s))
    return result


def _in_turns(
    case: str, ours: Callable[[], object], baseline: str, theirs: Callable[[], object], runs: range
) -> list[Row]:
    ours_ms: list[float] = []
    theirs_ms: list[float] = []
    for _ in runs:
        _timed(ours_ms, ours)
        _timed(theirs_ms, theirs)
    return [row_of(case, ours_ms, **{baseline: theirs_ms})]


def marching(case: str, name: str, shape: tuple[int, int], runs: int, bench: Bench) -> list[Row]:
    """Time a whole field against first-order scikit-fmm, once the two are seen to agree."""
    try:
        import skfmm
    except ImportError as error:
        raise InputError("the baseline needs scikit-fmm: pip install scikit-fmm") from error
    cost, source = marching_problem(bench.data, name, shape)
    level = np.ma.masked_array(np.ones(cost.shape), np.isinf(cost))
    level[tuple(source)] = 0
    speed = np.where(np.isinf(cost), 1, 1 / cost.astype(np.float64))
    ours, theirs = partial(march, cost, source), partial(skfmm.travel_time, level, speed, order=1)
    np.testing.assert_allclose(ours(), theirs().filled(np.inf), rtol=_AGREEMENT)
    return _in_turns(case, ours, "scikit-fmm", theirs, bench.runs(runs))


def step(bench: Bench) -> list[Row]:
    """Time SemExp's unit of work, with a second map that follows an agent's drive.

    The agent itself replans only once a second, which would flatter it here.
    """
    settings = bench.settings
    errand, mapper, replica = Errand(settings, 160, 120), SemanticMapper(settings), MapReplica()
    costs = TravelCosts(settings, replica)
    search = Search(Task("", "toilet"), settings, replica, errand.agent.selector.policy)

    def update_and_replan(pose: Pose, depth: Frame, labels: Frame, goal: Pose) -> Array:
        mapper.add_depth(depth, pose)
        mapper.add_labels(labels)
        if patch := mapper.take_patch():
            replica.apply(patch)
        box = Box.around(pose.x, pose.y, _WINDOW_M / 2, PLAN_CELL_M)
        terrain = costs.terrain(box, pose)
        source = np.clip(box.cells_of(np.array(goal[:2]), PLAN_CELL_M), 0, box.shape[0] - 1)
        field = np.ascontiguousarray(march(terrain.cost, source))
        return descend(field, *terrain.robot, field.size)

    steps_ms: list[float] = []
    choices_ms: list[float] = []
    for number in range(-_WARM_UP_FRAMES, len(bench.runs(600))):
        state, depth, labels = errand.sense()
        errand.act(errand.agent.step(state, depth, labels))
        goal = (errand.agent.sub_goal and errand.agent.sub_goal.pose) or state.pose
        _timed(steps_ms, update_and_replan, state.pose, depth, labels, goal)
        if number % _STEPS_PER_CHOICE == 0:
            nothing_found = Recollection("", 0, (), ())
            _timed(choices_ms, search.choose, state.pose, mapper.objects, nothing_found)
    share_ms = float(np.median(choices_ms)) / _STEPS_PER_CHOICE
    return [row_of("step", [ms + share_ms for ms in steps_ms[_WARM_UP_FRAMES:]])]


def frames(bench: Bench) -> list[Row]:
    """Time `Agent.step` on 640 x 480 depth and labels, with a new map and with a large one."""
    small, large = Errand(bench.settings, 640, 480), Errand(bench.settings, 640, 480)
    large.map_the_site()
    small_ms: list[float] = []
    large_ms: list[float] = []
    for _ in range(-_WARM_UP_FRAMES, len(bench.runs(600))):
        for errand, times_ms in ((small, small_ms), (large, large_ms)):
            errand.act(_timed(times_ms, errand.agent.step, *errand.sense()))
    del small_ms[:_WARM_UP_FRAMES], large_ms[:_WARM_UP_FRAMES]
    return [row_of("frame", small_ms), row_of("frame-large", large_ms, frame=small_ms)]


def detector(bench: Bench) -> list[Row]:
    """Time the detector against transformers' own pipeline, at the same size and precision."""
    from PIL import Image
    from transformers import pipeline

    from meem_nav.perception.detector import LEAST_CONFIDENCE, Detector
    from meem_nav.perception.models import model_folder

    ours, folder = Detector(bench.settings.detector), model_folder(bench.settings.detector.model)
    stock = pipeline("object-detection", str(folder), device=ours.device, dtype=ours.dtype)
    width, height = ours.size_px(480, 640)
    stock.image_processor.size = {"height": height, "width": width}  # type: ignore[union-attr]
    colour = np.random.default_rng(0).integers(256, size=(480, 640, 3), dtype=np.uint8)
    theirs = partial(stock, Image.fromarray(colour), threshold=LEAST_CONFIDENCE)
    theirs()
    return _in_turns("detector", partial(ours.detect, colour), "pipeline", theirs, bench.runs(15))


def over_ros(bench: Bench) -> list[Row]:
    """Time the nodes as processes, where there is a ROS."""
    if not all(map(find_spec, ROS_PACKAGES)):
        return []
    from meem_nav.ros.timing import time_stack

    timings = time_stack(bench.settings.search.policy, len(bench.runs(30)))
    return [row_of(f"ros-{name}", times_ms) for name, times_ms in timings._asdict().items()]


# Marching comes first, so that a missing map or baseline is reported at once.
CASES: tuple[Callable[[Bench], list[Row]], ...] = (
    partial(marching, "fmm-480", "nav2_warehouse", (480, 480), 60),
    partial(marching, "fmm-2000", "ipa_production_plant", (1536, 1985), 7),
    step,
    frames,
    detector,
    over_ros,
)


def measure(bench: Bench) -> Iterator[Row]:
    """Yield a row for each case."""
    for case in CASES:
        yield from case(bench)
