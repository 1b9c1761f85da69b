"""The graph's bit sets give what a plain walk does."""

from hypothesis import given

import wouldrun
from tests.support.generators import jobs
from wouldrun.model.graph import Graph


@given(jobs(10))
def test_upstream_and_implied_dependencies_equal_a_plain_walk(job):
    parents = {each["task_key"]: {edge["task_key"] for edge in each.get("depends_on", ())} for each in job["tasks"]}

    def above(key):
        return parents[key].union(*map(above, parents[key]))

    graph = Graph(wouldrun.load(job))
    for key in parents:
        assert {other for other in parents if graph.is_upstream(other, of=key)} == above(key)
        assert graph.implied_parents(key) == parents[key] & set().union(*map(above, parents[key]))
