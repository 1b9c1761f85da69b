"""Small bundles that mix every feature, and every kind of script that `run` accepts for them."""

import json

from hypothesis import strategies as st

from tests.support.generators import OPERATORS, RUN_IFS, one_of
from tests.support.jobs import NOTEBOOK, calls, declared, definition, gate, loop, notebook, task

LEVEL, ITEMS = "{{job.parameters.level}}", "{{job.parameters.items}}"
NUMBERS = ["3", "5", "7", "10", "12"]


def rarely(value, usual=None, odds=5):
    return one_of(*[usual] * odds, value)


@st.composite
def _alerts(draw, *options):
    if not draw(rarely(True, odds=3)):
        return {}
    settings = {name: draw(rarely(True, False, 2)) for name in ("no_alert_for_canceled_runs", *options)}
    return {"email_notifications": {"on_failure": ["x"]}, "notification_settings": settings}


@st.composite
def _work(draw):
    return draw(_alerts("alert_on_last_attempt")) | {
        "max_retries": draw(one_of(0, 0, 1, 2)),
        "min_retry_interval_millis": draw(one_of(0, 0, 15_000)),
        "retry_on_timeout": draw(st.booleans()),
        "timeout_seconds": draw(one_of(0, 10, 30)),
    }


@st.composite
def _comparison(draw, value, above):
    key = draw(st.sampled_from(above)) if above else None
    match draw(one_of("parameter", "parameter", "constant", *["value"] * 2 * bool(value), *["state"] * 3 * bool(key))):
        case "state":
            field, op, right = draw(
                st.tuples(
                    st.just("result_state"),
                    one_of(*OPERATORS[:2]),
                    one_of("success", "failed", "timedout", "excluded", "canceled"),
                )
                | st.tuples(st.just("error_code"), one_of(*OPERATORS[:2]), one_of("", "", "OOM"))
                | st.tuples(st.just("execution_count"), one_of(*OPERATORS), one_of("1", "2"))
            )
            return f"{{{{tasks.{key}.{field}}}}}", op, right
        case kind:
            left = value % "n" if kind == "value" else LEVEL if kind == "parameter" else "7"
            return left, draw(one_of(*OPERATORS)), draw(one_of("5", "10"))


@st.composite
def _job(draw, most, children):
    tasks, above = [], {}
    kinds = ["plain", "plain", "serverless", "reader", "gate", "gate", "loop", *["call", "calls"] * bool(children)]
    for index in range(draw(st.integers(1, most))):
        key = f"t{index}"
        parents = draw(st.lists(st.sampled_from(tasks), max_size=2, unique_by=id)) if tasks else []
        parents = parents or tasks[-1:] * draw(st.booleans())
        edges = [
            each["task_key"] + (draw(one_of(":true", ":false")) if "condition_task" in each else "") for each in parents
        ]
        above[key] = sorted({name for each in parents for name in (each["task_key"], *above[each["task_key"]])})
        suppliers = [
            each["task_key"]
            for each in tasks
            if each["task_key"] in above[key] and not {"condition_task", "for_each_task"} & each.keys()
        ]
        value = f"{{{{tasks.{draw(st.sampled_from(suppliers))}.values.%s}}}}" if suppliers else None
        settings = {
            "run_if": draw(one_of("ALL_SUCCESS", "ALL_DONE", *RUN_IFS)),
            "disabled": draw(rarely(True, False, 11)),
        }
        kind, work = draw(one_of(*kinds)), draw(_work())
        if kind in ("call", "calls"):
            level = draw(one_of(None, "7", *([value % "n"] if value else []), *["{{input}}"] * 2 * (kind == "calls")))
            work |= calls(draw(one_of(*children)), **({"depth": level} if level else {}))
        elif kind == "serverless" or (kind == "loop" and draw(rarely(True))):
            work |= NOTEBOOK
        elif value and (kind == "reader" or (kind == "loop" and draw(rarely(True, odds=2)))):
            work |= notebook(n=value % "n")
        if kind == "gate":
            tasks.append(gate(key, *draw(_comparison(value, above[key])), *edges, **settings))
        elif kind in ("loop", "calls"):
            inputs = draw(one_of("[3, 12]", "[3, 7, 12]", "[3]", "[]", ITEMS, *([value % "items"] if value else [])))
            settings |= {"concurrency": draw(one_of(1, 2)), "timeout_seconds": draw(rarely(25, 0, 3))}
            tasks.append(loop(key, inputs, *edges, nested=work, **settings, **draw(_alerts())))
        else:
            tasks.append(task(key, *edges, **settings, **work))
    parameters = declared(level=draw(one_of("7", "7", "3", "")), items=draw(one_of("[3, 12]", "[3, 12]", "[]", "3,12")))
    return definition(*tasks, parameters=parameters, timeout_seconds=draw(one_of(0, 0, 20, 45)), **draw(_alerts()))


@st.composite
def bundles(draw):
    """The job `top`, which may call `child`, which may call `leaf`. A child's conditions read what it is passed."""
    jobs = {}
    for name in draw(one_of([], ["child"], ["child"], ["leaf", "child"])):
        job = json.loads(json.dumps(draw(_job(2, list(jobs)))).replace("parameters.level", "parameters.depth"))
        job["parameters"][0]["name"] = "depth"
        queue = {"max_concurrent_runs": draw(one_of(1, 1, 4)), "queue": {"enabled": draw(rarely(False, True, 3))}}
        jobs[name] = job | queue
    return {"resources": {"jobs": {"top": draw(_job(4, list(jobs)[-1:])), **jobs}}}


def child_of(bundle, settings):
    body = settings.get("for_each_task", {}).get("task", settings)
    return bundle["resources"]["jobs"][body["run_job_task"]["job_id"].split(".")[2]] if "run_job_task" in body else None


@st.composite
def _attempts(draw, bundle, settings, can_hang):
    """A child run is never replaced by a success, which would override its definition."""
    child = child_of(bundle, settings)
    if child and draw(rarely(False, True, 3)):
        return {"tasks": draw(_outcomes(bundle, child))}
    unsuccessful = ["failure", "failure", "canceled", *["timeout"] * bool(settings["timeout_seconds"] or can_hang)]
    words = one_of(*unsuccessful) if child else one_of(*["success"] * 4, *unsuccessful)
    durations = one_of(0) if child else one_of(0, 0, 5, 10, 20, 40)
    return {
        "result": draw(st.lists(words, min_size=1, max_size=2)),
        "duration": draw(st.lists(durations, min_size=1, max_size=2)),
    }


@st.composite
def _outcomes(draw, bundle, job):
    outcomes, text = {}, json.dumps(job)
    for settings in job["tasks"]:
        key, script = settings["task_key"], {}
        if body := settings.get("for_each_task"):
            attempts = _attempts(bundle, body["task"], settings["timeout_seconds"])
            count = len(json.loads(body["inputs"])) if body["inputs"].startswith("[") else 0
            script = draw(
                st.fixed_dictionaries({"iterations": st.dictionaries(st.integers(0, count - 1), attempts)}) | attempts
                if count
                else attempts
            )
        elif "condition_task" not in settings:
            script = draw(_attempts(bundle, settings, False))
            for name, values in {"n": [*NUMBERS, "many", ["1"]], "items": [[], [3], [3, 12], "x"]}.items():
                if (
                    f"tasks.{key}.values.{name}" in text
                    and (choice := draw(one_of(None, "unset", *values))) is not None
                ):
                    script.setdefault("unset", []).append(name) if choice == "unset" else script.setdefault(
                        "values", {}
                    ).update({name: choice})
        outcomes |= {key: script} if script else {}
    return outcomes


@st.composite
def scripts(draw, bundle):
    """Keywords for `simulate`."""
    stop = draw(rarely(True, odds=3)) and draw(one_of(0, 3, 5, 10, 15, 30))
    level = draw(one_of(None, None, *NUMBERS, "many"))
    return {
        "outcomes": draw(_outcomes(bundle, bundle["resources"]["jobs"]["top"])),
        "cancel_run_at": stop,
        "parameters": {"level": level} if level else None,
    }


def by_path(run, prefix=""):
    """Every task, iteration and child's task of a run."""
    found = {}
    for key, ended in run.tasks.items():
        for path, part in {
            prefix + key: ended,
            **{f"{prefix}{key}[{index}]": each for index, each in enumerate(ended.iterations or ())},
        }.items():
            found[path] = part
            found |= by_path(part.child, f"{path}/") if part.child else {}
    return found


def alert_in(run):
    """Whether an on_failure went out, here or in a child run, from a job or from a task that started."""
    parts = [part for ended in run.tasks.values() for part in (ended, *(ended.iterations or ()))]
    senders = {None, *(part.task_key for part in parts if part.attempts != 0)}
    own = any(sent.event == "on_failure" and sent.task_key in senders for sent in run.notifications)
    return own or any(alert_in(part.child) for part in parts if part.child)
