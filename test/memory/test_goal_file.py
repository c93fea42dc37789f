import json
import multiprocessing
import os
import zipfile

import numpy as np
import pytest

from meem_nav.errors import InputError
from meem_nav.mapping.cells import FLOOR
from meem_nav.mapping.map_files import read_map
from meem_nav.mapping.saving import MapExport, save_map
from meem_nav.memory import store as stores
from meem_nav.memory.goal_file import export_goals, load_goals
from meem_nav.memory.store import GoalStore, StoredGoal, StoredView
from meem_nav.messages import MapPatch
from meem_nav.sensing.frames import Intrinsics
from meem_nav.sensing.geometry import Pose

MAP = MapExport("home", (MapPatch(0, 0, np.full((4, 4), FLOOR, "u1")),), ())
FEATURE = np.linspace(0, 1, 2048, dtype=np.float32)


def goal(name, lineage="home"):
    pose = Pose(1, 2, 3)
    return StoredGoal(name=name, jpeg=b"j", feature=FEATURE, reward=0.5, pose=pose, lineage=lineage)


def view(x, lineage="home"):
    depth_mm, lens = np.array([[0, 60_000]], np.uint16), Intrinsics(1, 2, 3, 4)
    camera = {"depth_mm": depth_mm, "intrinsics": lens, "map_from_camera": Pose(x).matrix()}
    return StoredView(name="", jpeg=b"v", feature=FEATURE, pose=Pose(x), lineage=lineage, **camera)


def save(path, store, overwrite=False):
    save_map(path, MAP, overwrite, export_goals(store, "home"))
    return path


def test_all_that_is_saved_comes_back_but_poses_in_other_maps(tmp_path):
    store = GoalStore((goal("../küche"), goal("attic", "elsewhere")))
    store.add_view(view(9, "elsewhere"))
    store.add_view(view(5))
    loaded = load_goals(save(tmp_path / "home.yaml", store))

    assert [*loaded.entries] == ["../küche", "attic", "view-2"]
    for name in ("../küche", "view-2"):
        np.testing.assert_equal(vars(loaded.find(name)), vars(store.find(name)))
    assert loaded.find("attic").place_in("home") is None
    assert loaded.find("view-2").place_in("another run") is None
    assert all(".." not in it for it in zipfile.ZipFile(*tmp_path.glob("*.zip")).namelist())


def test_a_memory_that_lost_goals_cannot_save_over_them_but_one_that_forgot_can(tmp_path):
    store = GoalStore((goal("dock"), goal("desk")))
    path = save(tmp_path / "home.yaml", store)
    with pytest.raises(InputError, match=r"goals that this save lacks \(dock, desk\)"):
        save(path, GoalStore())
    del store.entries["desk"]
    assert [*load_goals(save(path, store)).entries] == ["dock"]
    assert len([*tmp_path.iterdir()]) == 4


def die_in_a_save(path, syncs_left):
    def sync(_):
        if (left := syncs_left.pop()) == 0:
            os._exit(left + 9)

    os.fsync = sync
    save(path, GoalStore((goal("new"),)), overwrite=True)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("syncs", range(6))
def test_dying_at_any_point_of_a_save_leaves_a_whole_map(tmp_path, syncs):
    path = save(tmp_path / "home.yaml", GoalStore((goal("old"),)))
    arguments = path, [*range(syncs + 1)]
    child = multiprocessing.get_context("fork").Process(target=die_in_a_save, args=arguments)
    child.start()
    child.join()
    assert child.exitcode == 9
    assert [*load_goals(path).entries] == ["new" if syncs == 5 else "old"]
    assert read_map(path).values.shape == (4, 4)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"version": 2}, "its version is 2"), ({"entries": [{}]}, "is missing"), (None, "damaged")],
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, change, message):
    path = save(tmp_path / "home.yaml", GoalStore((goal("dock"),)))
    [file] = tmp_path.glob("*.zip")
    index = json.loads(zipfile.ZipFile(file).read("index.json"))
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("index.json", json.dumps(index | (change or {})))
    with pytest.raises(InputError, match=message):
        load_goals(path)


def test_a_full_memory_thins_out_where_its_views_are_densest(monkeypatch):
    monkeypatch.setattr(stores, "MOST_VIEWS", 3)
    store = GoalStore()
    for x in (0, 5, 6, 0.1, 20):
        store.add_view(view(x))
    assert {it.name: it.pose.x for it in store.views("home")} == {
        "view-1": 0.1,
        "view-3": 6,
        "view-4": 20,
    }
