"""What a check of the audit gives."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """A sentence, and what to add to the command about it. One that is no warning only informs."""

    text: str
    override: str = ""
    is_warning: bool = True

    def __str__(self) -> str:
        return f"{self.text} Try {self.override}" if self.override else self.text
