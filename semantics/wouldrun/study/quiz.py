"""The topics of the quiz, and the order in which their questions come."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from random import Random

from msgspec.structs import replace

from wouldrun.study import designs, recall, statuses, variants
from wouldrun.study.bench import Bench, Tools
from wouldrun.study.diagnoses import diagnosis
from wouldrun.study.faults import fault
from wouldrun.study.question import Draft, Question

Family = Callable[[Bench], Question]
_REMEMBERED, _MOST_TRIES = 8, 12


def _between(*each: Callable[[Random], Iterable[Draft]]) -> list[Family]:
    return [partial(Bench.between, variants=drafts) for drafts in each]


TOPICS: Mapping[str, Sequence[Family]] = {
    "dependencies": _between(variants.critical_path, variants.critical_path, variants.partial_run),
    "run-if": [statuses.run_if, statuses.run_if, designs.run_if, diagnosis],
    "exclusion": [statuses.exclusion],
    "run-status": [statuses.run_status, diagnosis],
    "retries": [*_between(variants.attempts, variants.retry_wait), designs.resilience],
    "timeouts": [*_between(variants.hang, variants.worst_case), designs.resilience],
    "if-else": [statuses.if_else],
    "for-each": _between(variants.loop_time),
    "disabled": [statuses.disabled],
    "repairs": [*_between(variants.repair_set, variants.named_repair), recall.recovery],
    "parameters": [*_between(variants.precedence), recall.passing_values, recall.references],
    "notifications": [*_between(variants.failure_mails), designs.alerts],
    "queueing": _between(variants.overlap),
    "run-job": _between(variants.child_parameter, variants.child_failure),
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
