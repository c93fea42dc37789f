"""The result of one check."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """What was seen and, if that is a problem, what to do."""

    check: str
    detail: str
    fix: str = ""

    def __str__(self) -> str:
        line = f"{'PROBLEM' if self.fix else 'ok':8}{self.check}: {self.detail}"
        return f"{line}\n{'':8}fix: {self.fix}" if self.fix else line
