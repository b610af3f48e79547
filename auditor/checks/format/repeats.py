"""What a client that submits a text twice sends."""

from auditor.checks.format.kinds import Family, Kind
from auditor.checks.format.rules import around

REPEATS = Family(
    "Repeated text",
    "Drop repeated sentences before the model, and check that no rule takes repeats for spam.",
    {"twice": Kind("The text twice", lambda p: around(after=p.language.space + p.text)(p))},
)
