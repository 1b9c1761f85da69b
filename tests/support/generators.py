"""Hypothesis strategies for small jobs and scenarios, as plain data."""

from hypothesis import strategies as st

from tests.support.jobs import NOTEBOOK, calls, declared, definition, gate, loop, notebook, task

RUN_IFS = ["ALL_SUCCESS", "AT_LEAST_ONE_SUCCESS", "NONE_FAILED", "ALL_DONE", "AT_LEAST_ONE_FAILED", "ALL_FAILED"]
OPERATORS = ["EQUAL_TO", "NOT_EQUAL", "GREATER_THAN", "GREATER_THAN_OR_EQUAL", "LESS_THAN", "LESS_THAN_OR_EQUAL"]
rule_sets = st.sampled_from(["documented", "observed"])


def one_of(*values):
    return st.sampled_from(values)


_retries = st.fixed_dictionaries(
    {
        "max_retries": one_of(0, 0, 1, 2),
        "min_retry_interval_millis": one_of(0, 0, 15_000),
        "retry_on_timeout": st.booleans(),
    }
)


@st.composite
def jobs(draw, most=7, *, bounded=False):
    """Tasks t0, t1, ... that depend only on earlier ones. If `bounded`, all have timeouts."""
    tasks, above = [], {}
    mixed = ["plain", "plain", "plain", "serverless", "reader", "gate", "gate", "loop"]
    kinds = draw(one_of(mixed, mixed, ["gate", "gate", "plain"]))
    timeouts = one_of(10, 20, 30, 70) if bounded else one_of(0, 0, 10, 30)
    for index in range(draw(st.integers(min(2, most), most))):
        key = f"t{index}"
        parents = draw(st.lists(st.sampled_from(tasks), max_size=3, unique_by=id)) if tasks else []
        if tasks and not parents and draw(st.booleans()):
            parents = [tasks[-1]]
        edges = [
            each["task_key"] + (draw(one_of(":true", ":false")) if "condition_task" in each else "") for each in parents
        ]
        above[key] = {name for each in parents for name in (each["task_key"], *above[each["task_key"]])}
        suppliers = [each["task_key"] for each in tasks if each["task_key"] in above[key] and _is_plain(each)]
        value = f"{{{{tasks.{draw(st.sampled_from(suppliers))}.values.%s}}}}" if suppliers else None
        settings = {"run_if": draw(one_of("ALL_SUCCESS", *RUN_IFS)), "disabled": draw(one_of(*[False] * 9, True))}
        work = draw(_retries) | {"timeout_seconds": draw(timeouts)}
        match draw(one_of(*kinds)):
            case "gate":
                tasks.append(gate(key, *draw(_comparisons(value, sorted(above[key]))), *edges, **settings))
            case "loop":
                inputs = draw(
                    one_of("[1, 2, 3]", "[1]", "[]", *([value % "items"] * 2 if value and not bounded else []))
                )
                settings |= {"concurrency": draw(one_of(1, 2)), "timeout_seconds": draw(one_of(0, 0, 25))}
                tasks.append(loop(key, inputs, *edges, nested=work, **settings))
            case "reader" if value:
                tasks.append(task(key, *edges, **notebook(n=value % "n"), **settings, **work))
            case kind:
                tasks.append(task(key, *edges, **(NOTEBOOK if kind == "serverless" else {}), **settings, **work))
    return definition(*tasks, parameters=declared(level="7"))


def _is_plain(settings):
    return "condition_task" not in settings and "for_each_task" not in settings


def _comparisons(value, ancestors):
    subjects = one_of(
        "{{job.parameters.level}}", "{{job.parameters.level}}", "7", *([value % "n"] * 3 if value else [])
    )
    options = [st.tuples(subjects, st.sampled_from(OPERATORS), one_of("5", "10"))] * 3
    if ancestors:
        states = st.sampled_from([f"{{{{tasks.{key}.result_state}}}}" for key in ancestors])
        options.append(st.tuples(states, one_of(*OPERATORS[:2]), one_of("success", "failed", "timedout", "excluded")))
    return st.sampled_from(options).flatmap(lambda option: option)


@st.composite
def scripts(draw, job, *, results=("failure", "timeout", "canceled"), disabling=True):
    outcomes = {}
    for each in job["tasks"]:
        if disabling and draw(one_of(*[False] * 11, True)):
            outcomes[each["task_key"]] = "disabled"
        elif "condition_task" in each:
            outcomes |= draw(one_of({}, {each["task_key"]: "true"}, {each["task_key"]: "false"}))
        else:
            words = [word for word in results if word != "canceled" or "for_each_task" not in each]
            outcomes[each["task_key"]] = {
                "result": draw(st.lists(one_of("success", "success", *words), min_size=1, max_size=2)),
                "duration": draw(st.lists(one_of(0, 5, 10, 20, 40), min_size=1, max_size=2)),
            }
    return outcomes


@st.composite
def scenarios(draw, *, bounded=False, **script):
    """A job, outcomes for it, and a rule set."""
    job = draw(jobs(bounded=bounded))
    return job, draw(scripts(job, **script)), draw(rule_sets)


@st.composite
def families(draw, middles=()):
    """A bundle whose first job calls a child from tasks and loops, and outcomes for the child's tasks.

    It may also call the jobs named in `middles`, each of which calls the child or a later one of them.
    """
    child = draw(jobs(most=2, bounded=True))
    definitions, scripted = {"child": child | draw(_queueing())}, {"child": scripts(child, disabling=False)}
    for name in (*reversed(middles), "parent"):
        tasks, outcomes = [], {}
        for index in range(draw(st.integers(1, 3 if name == "parent" else 2))):
            key, after = f"call{index}", draw(one_of([], [], *([each["task_key"]] for each in tasks)))
            called = draw(one_of(*definitions))
            call = calls(called) | draw(_retries) | {"timeout_seconds": draw(one_of(0, 0, 25, 60))}
            in_loop = loop(key, "[1, 2, 3]", *after, concurrency=draw(one_of(1, 2, 3)), nested=call, run_if="ALL_DONE")
            tasks.append(in_loop if draw(st.booleans()) else task(key, *after, run_if="ALL_DONE", **call))
            outcomes[key] = {"tasks": draw(scripted[called])}
        definitions[name], scripted[name] = definition(*tasks, **draw(_queueing())), st.just(outcomes)
    return {"resources": {"jobs": definitions}}, outcomes


def _queueing():
    queue = st.fixed_dictionaries({"enabled": one_of(True, True, False)})
    return st.fixed_dictionaries({"max_concurrent_runs": one_of(1, 1, 2), "queue": queue})
