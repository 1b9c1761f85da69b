"""What no simulation can ask: which feature serves a need. The answers are those of the rules that they name."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from wouldrun.study.bench import Bench
from wouldrun.study.question import Question, Wrong, task


class _Feature(NamedTuple):
    """Of its group, it alone serves each of its needs."""

    name: str
    rule: str
    does: str
    needs: Sequence[str]


def _asking(question: str, *features: _Feature) -> Callable[[Bench], Question]:
    def ask(bench: Bench) -> Question:
        some, key = bench.matching(features)
        return Question(
            prompt=f"{bench.random.choice(key.needs)} {question}",
            definition={"name": "quiz", "tasks": [task("load")]},
            outcomes={},
            ask={"kind": "recall"},
            choices=[each.name for each in some],
            answer=key.name,
            explanation=f"{key.does} ({key.rule})",
            misconceptions=[Wrong(each.name, "that fits here too", each.does) for each in some if each is not key],
            rules=[key.rule],
            command=f"wouldrun explain {key.rule}",
            shows="none",
        )

    return ask


# fmt: off
task_types = _asking(
    "Which type of task fits?",
    _Feature("A SQL task", "TYPE-8", "A SQL task runs a saved query, an alert or a .sql file on a warehouse.", (
        "Analysts keep a saved alert with a threshold, and the job should evaluate it after each load.",
        "A .sql file of several statements has to run on a SQL warehouse, with no notebook around it.")),
    _Feature("A Dashboard task", "TYPE-9", "A Dashboard task refreshes a published dashboard, and can mail it.", (
        "After the load, managers should get a fresh PDF of a published dashboard by email.",)),
    _Feature("A Pipeline task", "TYPE-4", "A Pipeline task runs one update of a triggered pipeline.", (
        "A declarative pipeline's streaming tables have to be up to date before a report runs.",
        "After a correction at the source, a declarative pipeline's tables have to be rebuilt from nothing.")),
    _Feature("A Run Job task", "RUNJOB-5", "A Run Job task starts another job, and waits for it.", (
        "Three jobs need the same five ingestion tasks, which should be kept in one place.",
        "A job takes its code from one Git repository, and one step has to run code from another.")),
    _Feature("A For each task", "EACH-6", "A For each task runs one nested task for each input.", (
        "One notebook has to run for each of 40 tables, with a status for each and no 40 copies of the task.",)),
    _Feature("An If/else task", "DESIGN-5", "An If/else task branches on a value. Run if sees only statuses.", (
        "A batch should be published or set aside by a count of bad rows, and no task should fail.",)),
)
passing_values = _asking(
    "What should carry it?",
    _Feature("A job parameter", "PARAM-2", "A job parameter is set when the run starts, and reaches every notebook.", (
        "Twelve notebook tasks need the same environment name, which is chosen when a run is started.",)),
    _Feature("A task value", "PARAM-3", "A task value takes up to 48 KiB of JSON to later tasks of the same run.", (
        "A notebook works out a batch id during the run, and a later task on other compute needs it.",
        "An If/else task has to branch on a row count that is known only once the load has run.")),
    _Feature("A table or a volume", "PARAM-7", "Large data is stored, and only its name is passed on.", (
        "A task produces 200 MB of rejected rows, which the next task has to inspect.",)),
    _Feature("A secret scope", "PARAM-7", "Parameters and task values can be read by whoever sees the run.", (
        "A task needs a partner's API token, which nobody who looks at the run should see.",)),
    _Feature("The reference {{input}}", "EACH-1", "In a loop's nested task, {{input}} is the current element.", (
        "The nested task of a For each task has to know which element of the list it is working on.",)),
)
references = _asking(
    "Which reference gives it?",
    _Feature("{{job.parameters.day}}", "REF-1", "That is the job parameter day.", (
        "A Python script's list of arguments should hold the job parameter day.",)),
    _Feature("{{tasks.load.values.day}}", "PARAM-6", "That is a task value which the task load has set.", (
        "The notebook of the task load calls taskValues.set with the key day, and a later task needs that value.",)),
    _Feature("{{tasks.load.output.first_row.day}}", "LIMIT-2", "That is a column of a SQL task's first row.", (
        "The SQL task load returns one row with a column day, which a later task needs.",)),
    _Feature("{{input.day}}", "EACH-1", "That is a field of a loop's current element.", (
        "A loop goes over objects with the fields region and day, and its nested task needs the day.",)),
    _Feature("{{job.start_time.day}}", "REF-1", "That is the day of the month on which the run began.", (
        "A task needs the day of the month on which the run began, and nobody passes it in.",)),
)
triggers = _asking(
    "Which trigger fits?",
    _Feature("A schedule", "SCHED-1", "A schedule fires at set times in a time zone, whether or not there is data.", (
        "A report is due at 07:00 Paris time on each working day, whether or not new data has come.",)),
    _Feature("File arrival", "TRIGGER-1", "A file-arrival trigger fires when new files land in a location.", (
        "A partner drops files in a volume at any hour, and no compute should run while none come.",)),
    _Feature("Table update", "TRIGGER-2", "A table-update trigger fires when any, or all, of some tables change.", (
        "Another team's job refreshes two tables at no fixed time, and ours should start once both have changed.",)),
    _Feature("Continuous", "RETRY-6", "A continuous job starts a new run whenever the last one ends.", (
        "A streaming task has to be running at all times, and to start again by itself whenever it stops.",)),
)
recovery = _asking(
    "What should the team use?",
    _Feature("Retries on the task", "DESIGN-4", "Retries repeat one task by themselves, with the same inputs.", (
        "An API fails for a minute now and then, and nobody should have to step in.",)),
    _Feature("Repair run", "REPAIR-7", "A repair goes on with the same run, and leaves what succeeded alone.", (
        "The eighth of ten tasks failed on a bug that is now fixed, and the first seven must not append again.",)),
    _Feature("Run now", "REPAIR-5", "Run now starts a new run of every task. A successful run is not for repair.", (
        "Last night's run succeeded, but its source has since been corrected, and every task has to run again.",)),
    _Feature("Disabling the task", "DIS-5", "A disabled task is skipped, and keeps its settings and its history.", (
        "One task has to be skipped for a month, and then come back with its settings and history.",)),
    _Feature("A full refresh", "TYPE-4", "Only a full refresh makes a pipeline process old data again.", (
        "Old source rows were corrected, and a pipeline's streaming tables have to take them in again.",)),
)
limits = _asking(
    "What is the limit?",
    _Feature("48 KiB", "PARAM-3", "That is the limit on a task value's JSON.", (
        "A notebook passes a list to the next task as a task value.",)),
    _Feature("30 MB", "TYPE-5", "That is the limit on all of a notebook task's output.", (
        "A notebook task displays results in many cells, and its run fails once they add up to too much.",)),
    _Feature("8 MB", "TYPE-5", "That is the limit on the output of one cell.", (
        "A notebook task displays a large result in a single cell, and its run fails.",)),
    _Feature("5,000 characters", "EACH-1", "That is the limit on a loop's inputs when they are written out.", (
        "The inputs of a For each task are written out as a JSON array in its settings.",)),
    _Feature("10,000 characters", "EACH-1", "That is the limit on a loop's inputs from a job parameter.", (
        "The inputs of a For each task come from a job parameter.",)),
)
counts = _asking(
    "What is that number?",
    _Feature("1", "QUEUE-1", "By default a job has one run at a time, and a loop one iteration.", (
        "A team never sets the maximum concurrent runs, and wants to know how many runs can be active at once.",)),
    _Feature("3", "RUNJOB-1", "Run Job tasks can be nested three deep.", (
        "Jobs start one another through Run Job tasks, which can be nested only so many levels deep.",)),
    _Feature("100", "EACH-3", "A For each task runs at most 100 iterations at once.", (
        "A team wants to raise a For each task's concurrency as far as it goes.",)),
    _Feature("1,000", "LIMIT-1", "A job has at most 1,000 tasks.", (
        "A generator writes one task for each table, and a job can hold only so many tasks.",)),
    _Feature("48", "QUEUE-1", "A run waits in the queue for up to 48 hours.", (
        "A run that is queued is dropped once it has waited for some number of hours.",)),
)
compute = _asking(
    "Why does it not work?",
    _Feature("It needs a serverless or pro warehouse", "TYPE-2", "SQL and Dashboard tasks run on nothing else.", (
        "A SQL task with a saved query is given a classic warehouse.",)),
    _Feature("It has to be published first", "TYPE-9", "A Dashboard task cannot select a draft.", (
        "An engineer with every permission cannot find a new dashboard in the Dashboard task's list.",)),
    _Feature("Its default language has to be SQL", "TYPE-7", "Only a SQL notebook runs on a SQL warehouse.", (
        "A Python notebook that holds only %sql cells is given a serverless SQL warehouse as its compute.",)),
    _Feature("A job has only one Git source", "TYPE-3", "All of a job's Git tasks share one repository.", (
        "Two notebook tasks of one job are each pointed at a remote repository of their own.",)),
    _Feature("A loop cannot hold another loop", "EACH-6", "Loop over one flat array of objects instead.", (
        "To cover each table of each region, a For each task is given a For each task as its nested task.",)),
)
# fmt: on
