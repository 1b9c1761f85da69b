"""Everything that `check` should look at, for the paths that it was given."""

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch

from msgspec import Struct
from msgspec.structs import replace

from wouldrun.model.errors import Error, ReadError
from wouldrun.model.job import Job, Source
from wouldrun.model.source import Position
from wouldrun.readers.bundle import root_file
from wouldrun.readers.discovery import bundles_and_files
from wouldrun.readers.files import read_text
from wouldrun.readers.forms import is_record
from wouldrun.readers.loading import Selection, file_fields, selection_in, sources_of
from wouldrun.readers.sources import Document, find_job, no_job, open_document
from wouldrun.readers.strict import Item

_LOOKS_LIKE_A_JOB = re.compile(r"""\b(?:task_key|\w+_task)["']?\s*:""")


class Gathered(Struct, frozen=True, kw_only=True):
    """One file or bundle. `sources` has one entry for each target, and `keys` the jobs asked for."""

    origin: object
    document: Document
    sources: list[Source]
    keys: frozenset[str] | None
    fields: dict[str, Item]  # a scenario file's

    def jobs(self, source: Source) -> list[Job]:
        return [job for key, job in source.jobs.items() if self.keys is None or key in self.keys]


def gather(origin: object, selection: Selection, exclude: Sequence[str]) -> Iterator[Gathered | Error]:
    """A folder that is no bundle is searched. `exclude` holds absolute glob patterns for that search."""
    folder = os.fspath(origin) if isinstance(origin, str | os.PathLike) else None
    if folder is None or not os.path.isdir(folder) or root_file(folder):
        yield _attempt(origin, selection)
        return
    bundles, files = bundles_and_files(folder)
    seen: set[str] = set()
    count = 0
    for path in (*bundles, *files):
        full = os.path.abspath(path)
        if full in seen or any(fnmatch(full, glob) or fnmatch(full, f"{glob}/*") for glob in exclude):
            continue
        found = _attempt(path, selection, searched=True) if path in bundles or _may_hold_job(path) else None
        if isinstance(found, Gathered):
            seen.update(os.path.abspath(file) for file in found.sources[0].texts)
        if isinstance(found, Error) or (found and any(map(found.jobs, found.sources))):
            count += 1
            yield found
    if not count:
        named = f" '{selection.job}'" if selection.job else ""
        yield ReadError(f"no job{named} found in this folder or below it", Position(folder))


def _may_hold_job(path: str) -> bool:
    try:
        return bool(_LOOKS_LIKE_A_JOB.search(read_text(path)))
    except Error:
        return False


def _attempt(origin: object, selection: Selection, *, searched: bool = False) -> Gathered | Error:
    try:
        document = open_document(origin)
        if searched and is_record(document.root):
            document = replace(document, root=None)
        fields = file_fields(document) if document.is_scenario_file else {}
        sources = sources_of(document, selection, surveying=True)
        chosen = [source for source in sources if source.chosen and source.jobs]
        if not chosen and not searched:
            raise no_job(sources[0])
        keys = None
        if name := selection_in(fields, selection).job:
            keys = frozenset(key for each in chosen for key, job in each.jobs.items() if name in (key, job.name))
            if not keys and not searched:
                keys = frozenset({find_job(chosen[0], name).key})
        return Gathered(origin=origin, document=document, sources=sources, keys=keys, fields=fields)
    except Error as error:
        return error
