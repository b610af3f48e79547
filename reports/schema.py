"""The JSON Schema of report.json. `python -m auditor.reports.schema` prints it."""

import json

from pydantic.json_schema import GenerateJsonSchema

from auditor.reports.record import Report


def schema_text() -> str:
    schema = {"$schema": GenerateJsonSchema.schema_dialect, **Report.model_json_schema()}
    return json.dumps(schema, indent=2)


if __name__ == "__main__":
    print(schema_text())
