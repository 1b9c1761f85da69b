"""What is wrong with this definition? It has four parts, and `check` finds the fault in just one."""

from collections.abc import Callable, Sequence
from functools import partial

from msgspec import Struct

from wouldrun.study.bench import Bench
from wouldrun.study.question import Question, Settings, Wrong, task

_WORK = {"job_cluster_key": "etl", "notebook_task": {"notebook_path": "/etl/step"}}


class _Part(Struct, frozen=True):
    """A task, as it should be and with the fault that `check` finds."""

    check: str
    rule: str
    claim: str
    why: str
    good: Settings
    bad: Settings


def _part(check: str, rule: str, claim: str, why: str, make: Callable[[bool], Settings]) -> _Part:
    return _Part(check, rule, claim, why, make(False), make(True))


def _gate(key: str, left: str, op: str, right: str) -> Settings:
    return task(key, "ingest", condition_task={"left": f"{{{{tasks.ingest.{left}}}}}", "op": op, "right": right})


def _loop(bad: bool) -> Settings:
    retries: Settings = {"max_retries": 2}
    inner = task("one_region") | _WORK | ({} if bad else retries)
    return task("regions", "ingest", for_each_task={"inputs": '["eu", "us"]', "task": inner}) | (retries if bad else {})


def _notebook(key: str, **settings: object) -> Settings:
    return task(key, "ingest") | _WORK | {"notebook_task": {"notebook_path": "/etl/step"} | settings}


_PARTS: Sequence[_Part] = (
    _part(
        "retries-on-for-each",
        "RETRY-5",
        "regions has its retries in the wrong place",
        "A loop's retries belong on its nested task.",
        _loop,
    ),
    _part(
        "numeric-equality",
        "COND-1",
        "is_clean can be false for an error rate of zero",
        "EQUAL_TO compares text, so 0 does not equal 0.0. The other operators compare numbers.",
        lambda bad: _gate("is_clean", "values.error_rate", "EQUAL_TO" if bad else "LESS_THAN_OR_EQUAL", "0.0"),
    ),
    _part(
        "impossible-comparison",
        "REF-3",
        "went_well can never be true",
        "A result_state is in lower case, as in success.",
        lambda bad: _gate("went_well", "result_state", "EQUAL_TO", "SUCCESS" if bad else "success"),
    ),
    _part(
        "literal-reference",
        "REF-4",
        "report is passed the braces as text, and no date",
        "The namespace is job, and braces with any other stay as text.",
        lambda bad: _notebook(
            "report", base_parameters={"day": f"{{{{{'jobs' if bad else 'job'}.start_time.iso_date}}}}"}
        ),
    ),
    _part(
        "wrong-compute",
        "TYPE-2",
        "summary names compute that cannot run it",
        "A SQL task needs a serverless or pro SQL warehouse, and no cluster will do.",
        lambda bad: task(
            "summary",
            "ingest",
            sql_task={"query": {"query_id": "q1"}} | ({} if bad else {"warehouse_id": "serverless_wh"}),
            job_cluster_key="etl" * bad,
        ),
    ),
    _part(
        "invalid-git-path",
        "TYPE-3",
        "transform gives its Git path in the wrong form",
        "A path in Git starts from the repository's root, without / or ./.",
        lambda bad: _notebook("transform", source="GIT", notebook_path=f"{'./' * bad}etl/transform"),
    ),
    _part(
        "retry-on-timeout-without-timeout",
        "RETRY-3",
        "fetch_rates is never retried when it hangs",
        "Retry on timeout needs a timeout to act on.",
        lambda bad: (
            task("fetch_rates", "ingest", max_retries=1, retry_on_timeout=True, timeout_seconds=0 if bad else 600)
            | _WORK
        ),
    ),
    _part(
        "unlimited-retries",
        "RETRY-1",
        "push_feed can keep the run going for ever",
        "max_retries of -1 means no limit.",
        lambda bad: task("push_feed", "ingest", max_retries=-1 if bad else 3, timeout_seconds=600) | _WORK,
    ),
    _part(
        "undefined-compute",
        "VALID-11",
        "archive names a job cluster that the job lacks",
        "A job_cluster_key has to be among the job's job_clusters.",
        lambda bad: task("archive", "ingest") | _WORK | {"job_cluster_key": "elt" if bad else "etl"},
    ),
)


def _definition(tasks: Sequence[Settings]) -> Settings:
    git = {"git_source": {"git_url": "https://git.example.com/etl", "git_provider": "gitHub", "git_branch": "main"}}
    has_git = any(each["task_key"] == "transform" for each in tasks)
    own = [task("ingest") | _WORK, *tasks]
    for index, each in enumerate(own) if has_git else ():
        inner = each.get("for_each_task", {}).get("task", each)
        if "notebook_task" in inner and "source" not in inner["notebook_task"]:
            inner = inner | {"notebook_task": inner["notebook_task"] | {"source": "WORKSPACE"}}
            own[index] = (
                each | {"for_each_task": each["for_each_task"] | {"task": inner}} if "for_each_task" in each else inner
            )
    return {"name": "quiz", "job_clusters": [{"job_cluster_key": "etl"}], **(git if has_git else {}), "tasks": own}


def _is_borne_out(bench: Bench, part: _Part) -> bool:
    return [part.check in bench.tools.findings(_definition([each])) for each in (part.good, part.bad)] == [False, True]


def fault(bench: Bench) -> Question:
    some, key = bench.matching(_PARTS)
    for each in some:
        assert bench.once(each.check, partial(_is_borne_out, bench, each)), f"check does not bear out '{each.claim}'"
    tasks = [each.bad if each is key else each.good for each in _PARTS if each in some]
    return Question(
        prompt="A reviewer reads this definition before it is deployed, and finds one fault. What is wrong with it?",
        definition=_definition(tasks),
        outcomes={},
        ask={"kind": "fault"},
        choices=[each.claim for each in some],
        answer=key.claim,
        explanation=f"{key.why} ({key.rule})",
        misconceptions=[
            Wrong(each.claim, f"{each.good['task_key']} is at fault", f"It is written as it should be. {each.why}")
            for each in some
            if each is not key
        ],
        rules=[key.rule],
        command=f"wouldrun explain {key.check}",
        shows="yaml",
    )
