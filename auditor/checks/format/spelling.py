"""Other accepted spellings of a word."""

from auditor.checks.format.kinds import Family, Kind
from auditor.checks.format.rules import every, from_table, in_english, together

SPELLING = Family(
    "Other spellings of a word",
    "Map the spellings to one form before the model, or train on texts that have both.",
    {
        "british": Kind("British spelling", from_table("regional-spellings")),
        "american": Kind("American spelling", from_table("regional-spellings", back=True)),
        "ampersand": Kind('"&" in place of "and"', in_english(every(r"(?<= )and(?= )", "&"))),
        "abbreviations": Kind("Common abbreviations", from_table("abbreviations")),
        "no-abbreviations": Kind(
            "Abbreviations spelt out",
            together(
                from_table("abbreviations", back=True), in_english(every(r"(?<= )&(?= )", "and"))
            ),
        ),
    },
)
