"""Looking things up: rules, checks, and the scenario file's schema."""

import json
from importlib.resources import files
from typing import Any

import yaml

from wouldrun.checks.catalogue import CHECKS, Check
from wouldrun.model.errors import ScenarioError, suggestion
from wouldrun.readers.schema import FILE
from wouldrun.rules.catalogue import RULES, Rule


def explain(name: str | None = None) -> list[Rule | Check]:
    """A rule with its assumed clauses, a family of rules such as `RETRY`, or a check. With no name, all."""
    if name is None:
        return [*RULES, *CHECKS]
    wanted = str(name).strip().lower().replace("_", "-")
    found: list[Rule | Check] = [check for check in CHECKS if check.name == wanted]
    found = found or [
        rule for rule in RULES if wanted in (rule.id.lower(), rule.id.rstrip("abc").lower(), rule.family.lower())
    ]
    if not found:
        names = [*(rule.id for rule in RULES), *(check.name for check in CHECKS)]
        raise ScenarioError(f"there is no rule or check '{name}'. {suggestion(wanted, names)}")
    return found


def check_examples() -> dict[str, str]:
    """By check. Lines that start with `-` are only in the version reported, and `+` only in the fixed one."""
    text = files("wouldrun.checks").joinpath("examples.yml").read_text("utf-8")
    return {name: diff.rstrip() for name, diff in yaml.load(text, yaml.CSafeLoader).items()}


def schema() -> dict[str, Any]:
    """The JSON Schema of a scenario file."""
    copy: dict[str, Any] = json.loads(json.dumps(FILE))
    return copy
