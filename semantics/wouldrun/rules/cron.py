"""Quartz cron expressions, read as Quartz 2.3.2 reads them (SCHED-1)."""

import re

from msgspec import Struct

from wouldrun.model.instants import FIRST_YEAR, LAST_YEAR

MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")


class Cron(Struct, frozen=True, kw_only=True):
    """Each field's values, in order. Of `days` and `weekdays`, the one that is `?` is None."""

    seconds: tuple[int, ...]
    minutes: tuple[int, ...]
    hours: tuple[int, ...]
    days: tuple[int, ...] | None
    months: tuple[int, ...]
    weekdays: tuple[int, ...] | None
    years: tuple[int, ...]
    from_last: int | None = None  # L is 0, and L-3 is 3
    nearest_weekday: bool = False
    nth: int | None = None  # which such weekday of the month, and -1 for the last


class Refusal(Exception):
    def __init__(self, problem: str, fix: str) -> None:
        self.problem, self.fix = problem, fix


class _Field(Struct, frozen=True):
    name: str
    least: int
    most: int
    names: tuple[str, ...] = ()

    def refusal(self, text: str, problem: str, fix: str = "") -> Refusal:
        named = f", or {self.names[0]} to {self.names[-1]}" if self.names else ""
        return Refusal(
            f"the {self.name} field has '{text[:40]}', {problem}", fix or f"Use {self.least} to {self.most}{named}."
        )


_SECOND, _MINUTE, _HOUR = _Field("second", 0, 59), _Field("minute", 0, 59), _Field("hour", 0, 23)
_DAY, _MONTH = _Field("day-of-month", 1, 31), _Field("month", 1, 12, MONTHS)
_WEEKDAY, _YEAR = _Field("day-of-week", 1, 7, WEEKDAYS), _Field("year", FIRST_YEAR, LAST_YEAR)
# Quartz passes over whatever follows the part that it understands, so these match only at the start.
_NUMBERS = re.compile(r"(?:(\*|(?=/))|([0-9]{1,9})(?:-([0-9]{1,9}))?)(?:/([0-9]{1,9}))?(?![-/0-9LW#])")
_NAMES = re.compile(r"([A-Z]{3})(?:-([A-Z]{3})|(?!-))")
_LAST_DAY = re.compile(r"L(?:-([0-9]{1,9}))?(W?)")
_NEAREST = re.compile(r"([0-9]{1,9})W")
_NTH = re.compile(r"([0-9]{1,9}|[A-Z]{3})(?:L|#(.*))")
_SHORTHANDS = {
    "@HOURLY": "0 * * * *",
    "@DAILY": "0 0 * * *",
    "@WEEKLY": "0 0 * * 0",
    "@MONTHLY": "0 0 1 * *",
    "@YEARLY": "0 0 1 1 *",
}


def parse_cron(text: str) -> Cron:
    """Raises Refusal."""
    fields = re.findall(r"[^ \t]+", text.upper().strip())
    if len(fields) < 6:
        problem = f"it has {len(fields)} of Quartz's fields: second, minute, hour, day of month, month and day of week"
        raise Refusal(problem, _from_unix(fields) or "For 02:00 every day, write '0 0 2 * * ?'.")
    second, minute, hour, day, month, weekday, year = [*fields, "*"][:7]
    times = [_values(*each) for each in ((_SECOND, second), (_MINUTE, minute), (_HOUR, hour))]
    days, from_last, nearest = _days(day)
    months, (weekdays, nth) = _values(_MONTH, month), _weekdays(weekday)
    if (days is None) == (weekdays is None):
        place = 3 if day == "*" and weekday != "*" else 5
        fixed = " ".join([*fields[:place], "*" if days is None else "?", *fields[place + 1 :]])
        problem = "exactly one of the day-of-month and day-of-week fields must be '?'"
        raise Refusal(problem, f"Write '{fixed}'." if days is None or "*" in (day, weekday) else "Keep one of the two.")
    return Cron(
        seconds=times[0],
        minutes=times[1],
        hours=times[2],
        days=days,
        months=months,
        weekdays=weekdays,
        years=_values(_YEAR, year),
        from_last=from_last,
        nearest_weekday=nearest,
        nth=nth,
    )


def _values(field: _Field, text: str) -> tuple[int, ...]:
    values = {value for item in text.split(",") if item for value in _item(field, item)}
    if not values and field is not _YEAR:
        raise field.refusal(text, "which gives no value")
    return tuple(sorted(values))


def _item(field: _Field, text: str) -> list[int]:
    if field.names and (named := _NAMES.match(text)) and {named[1], named[2] or named[1]} <= set(field.names):
        first, last = (field.names.index(name) + 1 for name in (named[1], named[2] or named[1]))
        step = 1
    elif found := _NUMBERS.match(text):
        is_all, step = found[2] is None, int(found[4] or 1)
        first = field.least if is_all else int(found[2])
        last = int(found[3]) if found[3] else field.most if is_all or found[4] else first
        if field is not _YEAR and not found[3] and step > field.most:
            fix = "A step restarts in each larger unit. For a longer interval, use a periodic trigger."
            raise field.refusal(text, f"whose step is above {field.most}", fix)
        if not step:
            last, step = last if is_all or last > field.most else first, 1
    else:
        raise field.refusal(text, "which Quartz does not know there", "Use * for every value." * (text == "?"))
    if field is _YEAR:
        if last < first and found and found[3]:
            raise field.refusal(text, "which ends before it starts", "Put the earlier year first.")
        return [year for year in range(first, min(last, LAST_YEAR) + 1, step) if year >= FIRST_YEAR]
    if not field.least <= first <= field.most or last > field.most:
        raise field.refusal(text, "which is out of range", "Sunday is 1, or SUN." * (field is _WEEKDAY and not first))
    size = field.most - field.least + 1
    return [(each - field.least) % size + field.least for each in range(first, last + size * (last < first) + 1, step)]


def _days(text: str) -> tuple[tuple[int, ...] | None, int | None, bool]:
    if text == "?":
        return None, None, False
    if "L" in text and "," in text:
        raise _DAY.refusal(text, "but L may not stand in a list", "Use a schedule for each.")
    if last := _LAST_DAY.fullmatch(text):
        if int(last[1] or 0) > 30:
            raise _DAY.refusal(text, "which is more than 30 days before the last")
        return (), int(last[1] or 0), bool(last[2])
    return _values(_DAY, _NEAREST.sub(r"\1", text)), None, bool(_NEAREST.search(text))


def _weekdays(text: str) -> tuple[tuple[int, ...] | None, int | None]:
    if text == "?":
        return None, None
    if ("L" in text and "," in text) or text.count("#") > 1:
        raise _WEEKDAY.refusal(text, "but L and # name one day only", "Use a schedule for each.")
    items, nth = ["SAT" if item == "L" else item for item in text.split(",")], None
    for index, item in enumerate(items):
        if found := _NTH.fullmatch(item):
            if found[2] not in (None, "1", "2", "3", "4", "5"):
                raise _WEEKDAY.refusal(text, "but a month has no such week", "Put 1 to 5 after #.")
            items[index], nth = found[1], int(found[2] or -1)
    return _values(_WEEKDAY, ",".join(items)), nth


def _from_unix(fields: list[str]) -> str | None:
    """The fix for a line of Unix cron, which has no seconds and counts Sunday as 0 or 7."""
    fields = _SHORTHANDS.get(" ".join(fields), " ".join(fields)).split()
    if len(fields) != 5:
        return None
    minute, hour, day, month, weekday = fields
    if not {day, weekday} & {"*", "?"}:
        return "Unix cron fires on either day field, and Quartz cannot. Use a schedule for each."
    if weekday in ("*", "?"):
        day, weekday = day.replace("?", "*"), "?"
    else:
        day, weekday = "?", re.sub(r"(?<![/#0-9])[0-7](?![0-9])", lambda found: str(int(found[0]) % 7 + 1), weekday)
        weekday = "*" if weekday == "1-1" else weekday
    quartz = f"0 {minute} {hour} {day} {month} {weekday}"
    try:
        parse_cron(quartz)
    except Refusal:
        return None
    return f"That looks like Unix cron. In Quartz it is '{quartz}'."
