"""Hypothesis strategies over your own job. They need the `hypothesis` extra."""

from hypothesis import strategies as st

from wouldrun.analysis.model import Model
from wouldrun.analysis.scripts import scripts_as_data
from wouldrun.analysis.space import Space
from wouldrun.analysis.witness import Replayer
from wouldrun.api.arguments import Data, parameters_of, require_job
from wouldrun.deploy.plan import plan_of
from wouldrun.model.job import Job

__all__ = ["scenarios"]


def scenarios(job: Job, *, parameters: Data | None = None) -> st.SearchStrategy[dict[str, object]]:
    """Outcomes for `wouldrun.simulate`, from the space that `prove` ranges over. They shrink to no failures."""
    plan = plan_of(require_job(job))
    space = Space([plan], parameters_of(parameters))
    replayer = Replayer(Model(space, plan, job.rules))
    choices = [
        [frozenset[int](), *(frozenset({node}) for node in selectors.values())]
        for selectors in space.selectors.values()
        if selectors
    ]
    choices += [[inputs for _, inputs, _ in group.options] for group in space.groups]
    return st.tuples(*map(st.sampled_from, choices)).map(
        lambda picks: scripts_as_data(replayer.play(frozenset().union(*picks))[0])
    )
