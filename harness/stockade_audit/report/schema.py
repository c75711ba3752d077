"""Generates the JSON Schema of results.json from the records in `core.results`.

To publish it: python -m stockade_audit.report.schema > reports/results.schema.json
"""

import json
from typing import Any

import msgspec

from stockade_audit.core.results import SCHEMA, Audit

# These fields of `Result` have defaults, but the harness always writes them.
_ALWAYS_WRITTEN_FIELDS = ("expected", "verdict", "evidence", "repro")


def generate_schema() -> dict[str, Any]:
    schema = msgspec.json.schema(Audit)
    audit_schema, result_schema = schema["$defs"]["Audit"], schema["$defs"]["Result"]
    audit_schema["properties"]["schema"] = {"const": SCHEMA}
    audit_schema["required"].append("schema")
    result_schema["required"].extend(_ALWAYS_WRITTEN_FIELDS)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


if __name__ == "__main__":
    print(json.dumps(generate_schema(), indent=1))
