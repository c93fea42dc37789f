"""The safety monitor's view of the stack, as diagnostic_msgs."""

from collections.abc import Mapping

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from std_msgs.msg import Header


def to_diagnostics(
    header: Header, robot: str, errors: Mapping[str, str], warnings: Mapping[str, str]
) -> DiagnosticArray:
    """Return a status for each part that either mapping names. An empty text means it is well."""
    statuses = []
    for part in {**errors, **warnings}:
        level, message = DiagnosticStatus.OK, "ok"
        if errors.get(part):
            level, message = DiagnosticStatus.ERROR, errors[part]
        elif warnings.get(part):
            level, message = DiagnosticStatus.WARN, warnings[part]
        name = f"meem_nav: {part}"
        statuses.append(
            DiagnosticStatus(level=level, name=name, message=message, hardware_id=robot or "robot")
        )
    return DiagnosticArray(header=header, status=statuses)
