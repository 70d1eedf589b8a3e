"""Action values for every history that has been met: a hash table that compiled code can grow."""

from typing import NamedTuple

import numpy as np

from deixis_ros.compiled import compiled
from deixis_ros.errors import DeixisError
from deixis_ros.learners.base import Knowledge
from deixis_ros.learners.history import History

MAX_BYTES = 2**29  # reserved at once, but the system only provides the pages that get used
UNKNOWN = 0  # the row of zeros that stands for a history never met, and for a terminal state
ROWS, BUCKETS = range(2)


class QTable(NamedTuple):
    keys: np.ndarray  # [row, word of a history]
    values: np.ndarray  # [row, action]
    buckets: np.ndarray  # rows by hash, with linear probing
    used: np.ndarray  # how many ROWS and BUCKETS


def new_table(history: History, actions: int) -> QTable:
    rows = MAX_BYTES // (history.words.nbytes + 8 * actions + 16)
    return QTable(
        np.zeros((rows, len(history.words)), np.uint32),
        np.zeros((rows, actions)),
        np.zeros(8 * rows, np.int32),
        np.array([1, 1024]),
    )


@compiled
def find_row(table: QTable, key: np.ndarray) -> int:
    """The row of a history's words, or UNKNOWN."""
    return int(table.buckets[_bucket(table, key)])


@compiled
def find_or_add_row(table: QTable, key: np.ndarray) -> int:
    bucket = _bucket(table, key)
    if table.buckets[bucket] != UNKNOWN:
        return int(table.buckets[bucket])
    row = int(table.used[ROWS])
    if row == len(table.keys):
        raise DeixisError("the table of values has reached 512 MB; use a shorter history")
    for word in range(len(key)):
        table.keys[row, word] = key[word]
    table.buckets[bucket] = row
    table.used[ROWS] += 1
    if 4 * row > table.used[BUCKETS]:
        _double_the_buckets(table)
    return row


@compiled
def _bucket(table: QTable, key: np.ndarray) -> int:
    """The bucket that holds a key's row, or the empty one where it belongs."""
    mask, code = table.used[BUCKETS] - 1, 0
    for word in range(len(key)):
        code = ((code ^ int(key[word])) & 0xFFFFFFFF) * 0x735A2D97
        code ^= code >> 29
    bucket = code & mask
    while table.buckets[bucket] != UNKNOWN and not _same(table.keys[table.buckets[bucket]], key):
        bucket = (bucket + 1) & mask
    return bucket


@compiled
def _same(first: np.ndarray, second: np.ndarray) -> bool:
    word = 0
    while word < len(first) and first[word] == second[word]:
        word += 1
    return word == len(first)


@compiled
def _double_the_buckets(table: QTable) -> None:
    for bucket in range(table.used[BUCKETS]):
        table.buckets[bucket] = UNKNOWN
    table.used[BUCKETS] *= 2
    for row in range(1, table.used[ROWS]):
        table.buckets[_bucket(table, table.keys[row])] = row


def table_knowledge(table: QTable, history: History) -> dict[str, np.ndarray]:
    rows = slice(1, table.used[ROWS])
    histories = table.keys[rows].view(np.int8)[:, : len(history.entries)]
    return {"histories": histories, "values": table.values[rows]}


def recall_table(table: QTable, history: History, knowledge: Knowledge) -> None:
    histories, values = knowledge["histories"], knowledge["values"]
    count = len(histories)
    shapes = (count, len(history.entries)), (count, table.values.shape[1])
    if (histories.shape, values.shape) != shapes or count >= len(table.keys):
        raise ValueError("the table does not have the shape of this view, actions and history")
    require_finite(values)
    table.keys[1 : count + 1].view(np.int8)[:, : len(history.entries)] = histories
    table.values[1 : count + 1] = values
    table.used[:] = count + 1, 1 << max(9, (2 * count).bit_length())
    _double_the_buckets(table)


def require_finite(*arrays: np.ndarray) -> None:
    if not all(np.isfinite(array).all() for array in arrays):
        raise ValueError("a value is not a finite number")
