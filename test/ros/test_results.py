import re
from pathlib import Path

import pytest

pytest.importorskip("nav2_msgs")

from meem_nav.reasons import Reason
from meem_nav.ros.actions import error_code


def test_each_reason_has_the_error_code_that_the_manual_promises():
    manual = (Path(__file__).parents[2] / "docs" / "ros.md").read_text()
    rows = re.findall(r"^\| `(\w+)` \| \w+ \| (\d+) \|", manual, re.MULTILINE)
    assert {name: int(code) for name, code in rows} == {r.value: error_code(r) for r in Reason}
