"""Files, and standard input, to text."""

import json
import sys

from wouldrun.model import limits
from wouldrun.model.errors import LimitError, ReadError
from wouldrun.model.source import Position

STDIN = "<stdin>"


def read_text(file: str) -> str:
    try:
        if file == STDIN:
            data = sys.stdin.buffer.read(limits.FILE_BYTES + 1)
        else:
            with open(file, "rb") as stream:
                data = stream.read(limits.FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        raise ReadError(f"cannot be read: {getattr(error, 'strerror', error)}", Position(file)) from None
    if len(data) > limits.FILE_BYTES:
        raise LimitError(f"is larger than the limit of {limits.FILE_BYTES >> 20} MiB a file", Position(file))
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ReadError(
            f"is not valid {error.encoding.upper()} text. Save it as UTF-8.", Position(file, line, 1)
        ) from None
