"""Every scenario of a small job, one at a time, through the oracle."""

from itertools import product

from tests.support import oracle

# Each stretch of the number line around the generators' constants, and another spelling of each constant.
_VALUES = ["3", "5", "5.0", "7", "10", "10.0", "12"]


def _is_open(task):
    left = task.get("condition_task", {}).get("left", "")
    return "{{" in left and "result_state" not in left


def branchings(*jobs):
    """For each job, the branches that the open conditions can take together."""
    subjects = sorted({task["condition_task"]["left"] for job in jobs for task in job["tasks"] if _is_open(task)})
    found = []
    for values in product(_VALUES, repeat=len(subjects)):
        value_of = dict(zip(subjects, values, strict=True))
        branches = [
            {
                task["task_key"]: str(
                    oracle.compare(value_of[condition["left"]], condition["op"], condition["right"])
                ).lower()
                for task in job["tasks"]
                if _is_open(task) and (condition := task["condition_task"])
            }
            for job in jobs
        ]
        if branches not in found:
            found.append(branches)
    return found


def choices(task):
    if "condition_task" in task or task["disabled"]:
        return ["success"]
    if loop := task.get("for_each_task"):
        body = loop | {"inputs": str([1] * oracle.length(loop))}
        alone = {"tasks": [{"task_key": "l", "for_each_task": body, "timeout_seconds": task["timeout_seconds"]}]}
        words = ["timeout", "failure", "success"] if task["timeout_seconds"] else ["failure", "success"]
        return list({oracle.play(alone, {"l": word}, "documented").statuses["l"]: word for word in words}.values())
    return ["success", "failure", "timeout"] if task["timeout_seconds"] else ["success", "failure"]


def failures(job):
    for picks in product(*map(choices, job["tasks"])):
        yield {task["task_key"]: pick for task, pick in zip(job["tasks"], picks, strict=True) if pick != "success"}


def every_scenario(job, rules):
    """Each scenario's failures, with the run."""
    options = branchings(job)
    return [(failed, oracle.play(job, failed | branches, rules)) for failed in failures(job) for (branches,) in options]


def minimal(sets):
    sets = set(map(frozenset, sets))
    return {each for each in sets if not any(other < each for other in sets)}


def worst_case(task, rules):
    if "condition_task" in task:
        return 0
    if loop := task.get("for_each_task"):
        total = -(-oracle.length(loop) // loop["concurrency"]) * worst_case(loop["task"], rules)
        return min(total, task["timeout_seconds"] or total)
    timeout = task["timeout_seconds"]
    return oracle.retries(task, rules) * max(timeout, task["min_retry_interval_millis"] // 1000) + timeout


def longest(job, played, rules):
    ends = {}
    for task in job["tasks"]:
        key, supplied = (
            task["task_key"],
            all(played.tasks[name].status == "SUCCESS" for name in oracle.suppliers(task)),
        )
        own = worst_case(task, rules) if played.tasks[key].attempts and supplied else 0
        ends[key] = own + max((ends[name] for name in oracle.parents(task)), default=0)
    return max(ends.values())
