"""The platform's fields, as several layers speak of them."""

import re
from collections.abc import Mapping, Sequence
from functools import cache

from wouldrun.model.api_fields import ENUMS, RECORDS
from wouldrun.model.source import Node, Text

ALERT_SECTIONS = frozenset({"email_notifications", "webhook_notifications", "notification_settings", "health"})
CLUSTER_FIELDS = ("existing_cluster_id", "job_cluster_key", "new_cluster")
RETRY_FIELDS = ("max_retries", "min_retry_interval_millis", "retry_on_timeout")
_WHOLE_NUMBER = re.compile(r"\s*([-+]?[0-9][0-9_]{0,24})(?:\.0*)?\s*")


@cache
def fields_of(record: str) -> Mapping[str, str]:
    """Each field's type. Anything that is no record has none."""
    return {name: kind for name, _, kind in (each.partition(":") for each in RECORDS.get(record, "").split())}


@cache
def enum_values(kind: str) -> Sequence[str]:
    return ENUMS.get(kind, "").split()


def whole_number(node: Node) -> int | None:
    match = _WHOLE_NUMBER.fullmatch(node) if isinstance(node, Text) else None
    return int(match[1].replace("_", "")) if match else None
