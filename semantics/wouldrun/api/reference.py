"""Looking things up: rules, checks, and the scenario file's schema."""

import json
import re
from importlib.resources import files
from typing import Any

import yaml

from wouldrun.checks.catalogue import CHECKS, Check
from wouldrun.explanations.catalogue import RULES, Rule
from wouldrun.model.errors import ScenarioError, suggestion
from wouldrun.readers.schema import FILE


def explain(name: str | None = None) -> list[Rule | Check]:
    """A rule with its assumed clauses, a family of rules such as `RETRY`, or a check. With no name, all.

    Any other words give the rules that mention them.
    """
    if name is None:
        return [*RULES, *CHECKS]
    wanted = _squeezed(str(name))
    named: list[Rule | Check] = [check for check in CHECKS if _squeezed(check.name) == wanted]
    named += [rule for rule in RULES if wanted in map(_squeezed, (rule.id, rule.id.rstrip("abc"), rule.family))]
    words = re.compile(r"\b" + r"[\s_/-]*".join(re.findall(r"[^\W_]+", str(name))) + r"[sd]?\b", re.IGNORECASE)
    found = named or [rule for rule in RULES if wanted and words.search(rule.statement)]
    if not found:
        names = [*(rule.id for rule in RULES), *(check.name for check in CHECKS)]
        raise ScenarioError(f"there is no rule or check '{name}'. {suggestion(str(name), names)}")
    return found


def _squeezed(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def check_examples() -> dict[str, str]:
    """By check. Lines that start with `-` are only in the version reported, and `+` only in the fixed one."""
    text = files("wouldrun.checks").joinpath("examples.yml").read_text("utf-8")
    return {name: diff.rstrip() for name, diff in yaml.load(text, yaml.CSafeLoader).items()}


def schema() -> dict[str, Any]:
    """The JSON Schema of a scenario file."""
    copy: dict[str, Any] = json.loads(json.dumps(FILE))
    return copy
