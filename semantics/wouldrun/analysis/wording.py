"""A witness in a few words."""

from collections.abc import Mapping
from typing import Any

from wouldrun.model.words import listing


def in_words(outcomes: Mapping[str, Any]) -> str:
    """`a and b fail, and gate is false`, for a witness's outcomes."""
    verbs = {"failure": ("fails", "fail"), "timeout": ("times out", "time out")}
    verbs |= {branch: (f"is {branch}", f"are {branch}") for branch in ("false", "true")}
    results = {key: each.get("result") if isinstance(each, dict) else each for key, each in outcomes.items()}
    results = {key: each[0] if isinstance(each, list) else each for key, each in results.items()}
    groups = {word: [key for key, result in results.items() if result == word] for word in verbs}
    parts = [f"{listing(keys, 4)} {verbs[word][len(keys) > 1]}" for word, keys in groups.items() if keys]
    if not groups["failure"] and not groups["timeout"]:
        parts.insert(0, "nothing fails")
    return listing(parts, 4)
