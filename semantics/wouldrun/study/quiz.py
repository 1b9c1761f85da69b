"""The topics of the quiz, and the order in which their questions come."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from random import Random

from msgspec.structs import replace

from wouldrun.study import designs, failures, parameters, recall, reruns, statuses, times
from wouldrun.study.bench import Bench, Tools
from wouldrun.study.diagnoses import diagnosis
from wouldrun.study.faults import fault
from wouldrun.study.question import Draft, Question

Family = Callable[[Bench], Question]
_REMEMBERED, _MOST_TRIES = 8, 12


def _between(*each: Callable[[Random], Iterable[Draft]]) -> list[Family]:
    return [partial(Bench.between, variants=drafts) for drafts in each]


TOPICS: Mapping[str, Sequence[Family]] = {
    "dependencies": _between(times.critical_path, times.critical_path, reruns.partial_run),
    "run-if": [statuses.run_if, statuses.run_if, designs.run_if, diagnosis],
    "exclusion": [statuses.exclusion],
    "run-status": [statuses.run_status, diagnosis],
    "retries": [*_between(times.attempts, times.retry_wait), designs.resilience],
    "timeouts": [*_between(times.hang, times.worst_case), designs.resilience],
    "if-else": [statuses.if_else],
    "for-each": _between(times.loop_time),
    "disabled": [statuses.disabled],
    "repairs": [*_between(reruns.repair_set, reruns.named_repair), recall.recovery],
    "parameters": [*_between(parameters.precedence), recall.passing_values, recall.references],
    "notifications": [*_between(failures.failure_mails), designs.alerts],
    "queueing": _between(times.overlap),
    "run-job": _between(parameters.child_parameter, failures.child_failure),
    "schedules": [designs.cron, designs.cron, recall.triggers],
    "task-types": [recall.task_types, recall.compute, fault],
    "limits": [recall.limits, recall.counts],
    "definitions": [fault],
}


def questions(
    seed: int, topics: Sequence[str], tools: Tools, missed: Callable[[], Sequence[tuple[str, str]]] = tuple
) -> Iterator[Question]:
    """Without end. Each round has every topic once. While there are `missed` rules, each with its topic, every other
    question is on one of them.
    """
    bench = Bench(random := Random(seed), tools)
    recent: dict[str, list[object]] = {topic: [] for topic in topics}

    def on(topic: str, rule: str | None = None) -> Question:
        # A small topic runs out of new questions in the end.
        for _ in range(_MOST_TRIES * (8 if rule else 1)):
            question = random.choice(TOPICS[topic])(bench)
            if rule in question.rules if rule else (question.prompt, question.definition) not in recent[topic]:
                break
        recent[topic] = [*recent[topic][-_REMEMBERED:], (question.prompt, question.definition)]
        return replace(question, topic=topic)

    while True:
        for topic in random.sample(topics, len(topics)):
            if due := [each for each in missed() if each[1] in topics]:
                rule, its_topic = random.choice(due[:3])
                yield on(its_topic, rule)
            yield on(topic)
