"""The published schema is current, and judges specs as Steelyard does."""

import json
import tomllib
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from steelyard.experiments.spec_schema import spec_schema

ROOT = Path(__file__).parents[2]
PUBLISHED = json.loads((ROOT / "docs" / "spec.schema.json").read_text("utf-8"))
VALIDATOR = Draft202012Validator(PUBLISHED)


def test_it_is_current():
    assert spec_schema() == PUBLISHED, (
        "Run: python -m steelyard.experiments.spec_schema > docs/spec.schema.json"
    )
    Draft202012Validator.check_schema(PUBLISHED)


def test_it_accepts_the_shipped_specs_and_the_examples():
    specs = [*ROOT.glob("experiments/specs/*.toml"), *ROOT.glob("examples/*/*.toml")]
    assert len(specs) > 4
    for spec in specs:
        VALIDATOR.validate(tomllib.loads(spec.read_text("utf-8")))


@pytest.mark.parametrize(
    ("text", "valid"),
    [
        ('trials = 1e6\nconfidence = "99%"\n[sweep]\nmodel = "a"\nband = { metric = "b", low = "3%" }', True),
        ('trails = 5\n[[sweep]]\nmodel = "duel"', False),
        ('trials = 0\n[[sweep]]\nmodel = "duel"', False),
        ('[[sweep]]\nmodel = { command = "node sim.js" }', False),
        ('[[sweep]]\nmodel = "duel"\n[[sweep.band]]\nlow = 1', False),
    ],
)
def test_it_tells_good_specs_from_bad(text, valid):
    assert VALIDATOR.is_valid(tomllib.loads(text)) == valid
