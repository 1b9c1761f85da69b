"""Where the project and the reference material are. The material is read in place, and may be absent."""

import os
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[2]
SHARED = Path(os.environ.get("WOULDRUN_SHARED", PROJECT.parent / "shared"))
CLEAN = SHARED / "faults" / "clean"
DEMO = PROJECT / "scenarios" / "start" / "nightly.scenarios.yml"

needs_shared = pytest.mark.skipif(not CLEAN.is_dir(), reason="the reference corpus is not in ../shared")


def shared(pattern):
    """Parameters for each file that matches, or one that skips."""
    paths = [pytest.param(path, id=path.name) for path in sorted(SHARED.glob(pattern))]
    return paths or [pytest.param(None, marks=pytest.mark.skip(reason="the reference corpus is not in ../shared"))]
