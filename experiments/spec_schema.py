"""Builds the spec's JSON Schema, which editors use for completion.

To publish it, run: python -m steelyard.experiments.spec_schema > docs/spec.schema.json
"""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from steelyard.experiments.spec import Spec


class _ForToml(GenerateJsonSchema):
    """Fits the schema to TOML, which has no null. A lone table may stand for a list of them."""

    def nullable_schema(self, schema: Any) -> Any:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> Any:
        made = super().default_schema(schema)
        return {key: value for key, value in made.items() if (key, value) != ("default", None)}

    def function_before_schema(self, schema: Any) -> Any:
        made = super().function_before_schema(schema)
        return {"anyOf": [made, made["items"]]} if made.get("type") == "array" else made

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def spec_schema() -> dict[str, Any]:
    schema = Spec.model_json_schema(schema_generator=_ForToml)
    return {"$schema": _ForToml.schema_dialect, **schema, "title": "Steelyard spec"}


if __name__ == "__main__":
    print(json.dumps(spec_schema(), indent=2))
