"""Running the table of processes where `ros2 launch` is not installed."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from meem_nav.ros.processes import DETECTOR, Process

_MOST_STARTS_A_MINUTE = 5
_EXIT_WAIT_S = 5.0


class Supervisor:
    """Starts the processes, restarts one that dies, and ends them all on leaving `with`."""

    def __init__(self, table: Sequence[Process]) -> None:
        self.running: dict[str, subprocess.Popen[bytes]] = {}
        self._table = table
        self._starts_s: dict[str, list[float]] = {process.name: [] for process in table}

    def __enter__(self) -> "Supervisor":
        for process in self._table:
            self._start(process)
        return self

    def __exit__(self, *_: object) -> None:
        for child in self.running.values():
            child.terminate()
        deadline_s = time.monotonic() + _EXIT_WAIT_S
        for child in self.running.values():
            try:
                child.wait(max(deadline_s - time.monotonic(), 0))
            except subprocess.TimeoutExpired:
                child.kill()
                child.wait()

    def tend(self) -> bool:
        """Restart what has died, and return whether the stack can go on."""
        for process in self._table:
            status = self.running[process.name].poll()
            if status is None:
                continue
            recent = sum(time.monotonic() - at_s < 60 for at_s in self._starts_s[process.name])
            again = process.respawn and recent < _MOST_STARTS_A_MINUTE
            if process.name == DETECTOR and not again:
                continue  # Pose goals do without it, until it may be started again.
            action = "restarting it" if again else "stopping the stack"
            print(f"meem-nav: {process.name} ended with {status}; {action}", file=sys.stderr)
            if not again:
                return False
            self._start(process)
        return True

    def _start(self, process: Process) -> None:
        self._starts_s[process.name].append(time.monotonic())
        # In its own session, so that Ctrl-C reaches it once, through us.
        self.running[process.name] = child = subprocess.Popen(
            process.command, env=os.environ | process.environment, start_new_session=True
        )
        if process.niceness:
            # Where Linux shares the cores out between sessions first, `nice` alone does nothing.
            with suppress(OSError):
                Path(f"/proc/{child.pid}/autogroup").write_text(str(process.niceness))
