"""Imports run one way."""

import re
from pathlib import Path

import meem_nav

LAYERS = (
    "errors reasons words yaml_files settings sensing,messages perception mapping planning policy"
    " memory mission agent habitat sim boards drawing parallel warm_up training ros evaluation cli"
)
RANKS = {name: rank for rank, layer in enumerate(LAYERS.split()) for name in layer.split(",")}


def test_each_part_imports_only_those_before_it_and_only_ros_imports_ros():
    root, wrong = Path(meem_nav.__file__).parent, set()
    for path in set(root.rglob("*.py")) - set(root.glob("__*")):
        part, source = path.relative_to(root).parts[0].removesuffix(".py"), path.read_text()
        imported = re.findall(r"from meem_nav\.(\w+)", source)
        wrong |= {(part, other) for other in imported if RANKS[other] > RANKS[part]}
        if part != "ros" and re.search(r"(from|import) (rclpy|\w+_msgs)", source):
            wrong.add((part, "ROS"))
    assert wrong == set()
