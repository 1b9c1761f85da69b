"""Collects `*.scenarios.yml`. pytest loads this at every start, so it imports nothing until it meets one."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

    import pytest


def pytest_collect_file(file_path: "Path", parent: "pytest.Collector") -> "pytest.Collector | None":
    if not file_path.name.endswith((".scenarios.yml", ".scenarios.yaml")):
        return None
    from wouldrun.pytest_items import ScenarioCollector

    return ScenarioCollector.from_parent(parent, path=file_path)
