"""Multiple-choice questions, each answered by the evaluator."""

from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any

from msgspec import Struct

from wouldrun.deploy.plan import plan_of
from wouldrun.explanations.catalogue import RULES, Evidence
from wouldrun.explanations.simulate import simulate
from wouldrun.model.durations import format_duration
from wouldrun.model.job import Job
from wouldrun.model.run import Run
from wouldrun.model.scenario import Scenario
from wouldrun.model.status import RuleSet, TaskStatus
from wouldrun.model.words import counted, listing
from wouldrun.rules.queueing import has_pipeline
from wouldrun.study.drafts import TOPICS, Draft
from wouldrun.study.misconceptions import Wrong, about_a_task, about_the_run
from wouldrun.study.wording import scenario_in_words

# The core reads no input, so the caller turns a draft's definition and outcomes into the model.
Reader = Callable[[dict[str, Any], dict[str, Any]], tuple[Job, Scenario]]
# COND-5 goes beyond the study guides' wording, so an exam might want another answer.
_NEVER_ASKED = frozenset(rule.id for rule in RULES if rule.evidence is Evidence.ASSUMED) | {"COND-5"}
_ASKS = {
    "task_status": "How does {} end?",
    "run_status": "How does the run end?",
    "attempts": "How many attempts does {} make?",
    "duration": "How long does the run take?",
    "worst_case": "How long can a run of this job take at worst?",
    "repair_set": "Which tasks does a default repair run again?",
}
_MOST_CHOICES = 4
_REMEMBERED = 12


class Question(Struct, frozen=True, kw_only=True):
    """`misconceptions` has an entry for each wrong choice."""

    topic: str
    prompt: str
    definition: dict[str, Any]
    outcomes: dict[str, Any]
    ask: dict[str, str]
    choices: list[str]
    answer: str
    explanation: str
    misconceptions: list[Wrong]


def questions(seed: int, topics: Sequence[str], read: Reader) -> Iterator[Question]:
    """Without end. Each round has every topic once."""
    random = Random(seed)
    recent: dict[str, list[str]] = {topic: [] for topic in topics}
    while True:
        for topic in random.sample(topics, len(topics)):
            question, repeats = None, 0
            while question is None:
                draft = random.choice(TOPICS[topic])(random)
                # A small topic runs out of new questions in the end.
                repeats += _shape(draft) in recent[topic]
                if _shape(draft) not in recent[topic] or repeats > 20:
                    question = _question(topic, draft, read, random)
            recent[topic] = [*recent[topic][-_REMEMBERED:], _shape(draft)]
            yield question


def _shape(draft: Draft) -> str:
    """What is left of a question without the names of its tasks."""
    text = repr((draft.tasks, draft.outcomes, draft.key))
    for index, task in enumerate(draft.tasks):
        text = text.replace(task["task_key"], str(index))
    return text


def _question(topic: str, draft: Draft, read: Reader, random: Random) -> Question | None:
    definition = {"name": "quiz", "tasks": draft.tasks}
    job, scenario = read(definition, draft.outcomes)
    plan = plan_of(job)
    run, observed = (simulate(plan, scenario, rules) for rules in RuleSet)
    if any(note.rule in _NEVER_ASKED for note in run.notes):
        return None
    answer, explanation = _answer(draft, job, run)
    if (other := _answer(draft, job, observed)[0]) != answer:
        explanation += f" This goes by the documentation, as the exam does. A real workspace was seen to give {other}."
    usual: Iterator[Wrong] = iter(())
    if draft.kind == "run_status":
        usual = about_the_run(job, run)
    elif draft.kind == "task_status":
        usual = about_a_task(plan.graph.tasks[draft.key or ""], run)
    wrong: dict[str, Wrong] = {}
    for each in (*draft.wrong, *usual):
        if each.choice != answer and len(wrong) < _MOST_CHOICES - 1:
            wrong.setdefault(str(each.choice), each)
    if len(wrong) < 2:
        return None
    choices = random.sample([answer, *wrong], len(wrong) + 1)
    given = f"{scenario_in_words(scenario, job)} " if draft.kind != "worst_case" else ""
    return Question(
        topic=topic,
        prompt=given + _ASKS[draft.kind].format(draft.key),
        definition=definition,
        outcomes=draft.outcomes,
        ask={"kind": draft.kind} | ({"task_key": draft.key} if draft.key else {}),
        choices=choices,
        answer=answer,
        explanation=explanation,
        misconceptions=[wrong[choice] for choice in choices if choice != answer],
    )


def _answer(draft: Draft, job: Job, run: Run) -> tuple[str, str]:
    """The answer, and why."""
    task = run.tasks[draft.key or job.tasks[0].key]
    match draft.kind:
        case "task_status":
            edges = next(each.depends_on for each in job.tasks if each.key == draft.key)
            parents = (run.tasks[edge.task_key] for edge in edges)
            told = [
                each
                for each in parents
                if each.branch or each.status in (TaskStatus.EXCLUDED, TaskStatus.UPSTREAM_FAILED)
            ]
            why = " ".join(
                f"{each.task_key}{'' if each.branch else f' is {each.status}'}: {each.reason}."
                for each in (*told, task)
            )
            counts = " An Excluded dependency beside a live one counts as a success." * (task.rule == "RUNIF-6")
            rules = ", ".join(dict.fromkeys(each.rule for each in (*told, task)))
            return task.status.value, f"{why}{counts} ({rules})"
        case "run_status":
            return run.status.value, f"The run is {run.status}: {run.reason}. ({run.rule})"
        case "attempts":
            return str(task.attempts), f"{task.task_key} {task.reason}. ({task.rule})"
        case "duration":
            parts, what = (task.iterations, "iterations") if task.iterations else (task.history, "attempts")
            starts = listing((format_duration(part.start_ms) for part in parts), 9)
            took = format_duration(run.duration_ms)
            if task.iterations:
                why = f"{task.reason}. ({'QUEUE-3' if has_pipeline(job) else 'EACH-3'})"
            elif task.status is TaskStatus.TIMEDOUT:
                why = f"{task.task_key} {task.reason}. ({task.rule})"
            else:
                why = "The interval runs from start to start. (RETRY-2)"
            when = f"The {what} start at {starts}, and the last ends at {took}. " if parts[1:] else ""
            return took, when + why
        case "worst_case":
            each = listing(f"{key} {format_duration(each.worst_case_ms)}" for key, each in run.tasks.items())
            text = f"A task can take its timeout once for each attempt: {each}. The longest path counts. (RETRY-3)"
            return format_duration(run.worst_case_ms), text
        case _:
            text = f"A repair takes the {counted(len(run.repair_set), 'task')} that failed or could not run. (REPAIR-2)"
            return ", ".join(run.repair_set), text
