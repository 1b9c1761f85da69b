"""Short ways to write jobs and to read runs."""

import wouldrun

NOTEBOOK = {"notebook_task": {"notebook_path": "/n"}}
ON_CLUSTER = NOTEBOOK | {"existing_cluster_id": "c"}


def task(key, *after, **settings):
    """A dependency `gate:true` names an outcome."""
    edges = [dict(zip(("task_key", "outcome"), name.split(":"), strict=False)) for name in after]
    return {"task_key": key, **({"depends_on": edges} if edges else {}), **settings}


def gate(key, left, op, right, *after, **settings):
    return task(key, *after, condition_task={"left": left, "op": op, "right": right}, **settings)


def loop(key, inputs, *after, concurrency=None, nested=None, **settings):
    body = {"inputs": inputs, "concurrency": concurrency, "task": task(f"{key}_one", **(nested or {}))}
    return task(key, *after, for_each_task=body, **settings)


def notebook(**parameters):
    return {"notebook_task": {"notebook_path": "/n", "base_parameters": parameters}, "existing_cluster_id": "c"}


def calls(child, **parameters):
    return {"run_job_task": {"job_id": f"${{resources.jobs.{child}.id}}", "job_parameters": parameters}}


def declared(**defaults):
    return [{"name": name, "default": default} for name, default in defaults.items()]


def definition(*tasks, **settings):
    return {"name": "job", "tasks": list(tasks), **settings}


def job(*tasks, **settings):
    return wouldrun.load(definition(*tasks, **settings))


def family(**jobs):
    """The first of several jobs in one bundle."""
    return wouldrun.load({"resources": {"jobs": jobs}}, job=next(iter(jobs)))


def statuses(run):
    return {key: each.status for key, each in run.tasks.items()}


def note(run, rule):
    """The text of the run's notes on one rule, which is empty if it has none."""
    return " ".join(each.message for each in run.notes if each.rule == rule)


def noted(run):
    return [each.rule for each in run.notes]
