"""One action, whose goals end when the navigator says so. No callback waits."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.node import Node
from rclpy.task import Future

from meem_nav.mission.outcome import Outcome
from meem_nav.ros.actions import finish, goal_id_of


@dataclass
class Ticket:
    """A goal that a client is waiting for."""

    id: str
    action: Any
    handle: Any
    ending: Future

    def end(self, outcome: Outcome, constant: str = "") -> None:
        """Send the result. `constant` names Nav2's own error code for it, if there is one."""
        self.ending.set_result((outcome, constant))


class GoalServer:
    """Accepts every goal, as a rejection cannot carry a reason."""

    def __init__(
        self,
        node: Node,
        name: str,
        action: Any,
        on_goal: Callable[[Ticket], None],
        on_cancel: Callable[[str], None],
    ) -> None:
        self._node, self._name, self._action = node, name, action
        self._on_goal, self._on_cancel = on_goal, on_cancel
        self._tickets: dict[str, Ticket] = {}
        self._server: ActionServer | None = None

    def offer(self, wanted: bool) -> None:
        """Join the graph or, once every result has gone out, leave it."""
        if wanted and self._server is None:
            self._server = ActionServer(
                self._node,
                self._action,
                self._name,
                self._await_end,
                handle_accepted_callback=self._accept,
                cancel_callback=self._cancel,
            )
        elif not wanted and self._server is not None and not self._tickets:
            self._server.destroy()
            self._server = None

    def _accept(self, handle: Any) -> None:
        ending = Future(executor=self._node.executor)
        ticket = Ticket(goal_id_of(handle), self._action, handle, ending)
        self._tickets[ticket.id] = ticket
        handle.execute()
        self._on_goal(ticket)

    async def _await_end(self, handle: Any) -> Any:
        outcome, constant = await self._tickets[goal_id_of(handle)].ending
        del self._tickets[outcome.goal_id]
        return finish(handle, self._action.Result(), outcome, constant)

    def _cancel(self, handle: Any) -> CancelResponse:
        self._on_cancel(goal_id_of(handle))
        return CancelResponse.ACCEPT
