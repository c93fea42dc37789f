"""Subscriptions that do not wake their node. In rclpy a wake costs more than most callbacks."""

from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.subscription import Subscription


class Backlog(ReentrantCallbackGroup):
    """A callback group whose messages wait for `drain`, unless it `wakes` the executor."""

    def __init__(self, wakes: bool = False) -> None:
        super().__init__()
        self.wakes = wakes
        self._subscriptions: list[Subscription] = []

    def add_entity(self, entity: Any) -> None:
        """Take what rclpy creates in this group."""
        super().add_entity(entity)
        if isinstance(entity, Subscription):
            self._subscriptions.append(entity)

    def remove(self, subscription: Subscription) -> None:
        """Forget a subscription that is about to be destroyed."""
        self._subscriptions.remove(subscription)

    def can_execute(self, entity: Any) -> bool:
        """Tell the executor whether to wait on an entity: never on QoS events, as each costs."""
        return self.wakes and isinstance(entity, Subscription)

    def drain(self) -> None:
        """Call back with every waiting message, topic by topic in the order of subscribing."""
        for subscription in self._subscriptions:
            while (message := _take(subscription)) is not None:
                subscription.callback(message)


def _take(subscription: Subscription) -> Any:
    # As the executors of Humble, Jazzy and Kilted do; rclpy has no public call for it.
    with subscription.handle:
        taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
    return taken and taken[0]
