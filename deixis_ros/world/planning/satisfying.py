"""Whether any scene of some cubes meets a goal, as an integer program.

A binary variable says that a cell holds a code. An event is a list of such variables of which at
most one is 1, and a pattern occurs where all events of one of its placements happen.
"""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import optimize, sparse

from deixis_ros.compiled import Record
from deixis_ros.world.cells import AIR, HAND, TABLE, top
from deixis_ros.world.patterns import (
    ABOVE,
    RUN,
    SCATTERED,
    UNLIKE_BELOW,
    columns_for,
    columns_relate,
)

MAX_NODES = 200  # of branch and bound: unlike a time limit, it gives one result on any machine
INFEASIBLE = 2  # scipy's status

Event = list[int]


def nearest_goal_scene(goal: np.ndarray, start: np.ndarray) -> tuple[np.ndarray | None, bool]:
    """A scene that meets the goal and leaves many of the start's cubes where they are, or None.

    The second value is False if the solver gave up on some clause.
    """
    best, least, is_certain = None, np.inf, True
    for clause in np.split(goal, np.flatnonzero(goal["ends_clause"]) + 1)[:-1]:
        program = _SceneProgram(start)
        for constraint in clause:
            program.require(constraint)
        result = program.solve()
        is_certain &= result.x is not None or result.status == INFEASIBLE
        if result.x is not None and result.fun < least:
            best, least = result.x[program.cells].argmax(axis=2).astype(np.int8), result.fun
    return best, is_certain


class _SceneProgram:
    def __init__(self, start: np.ndarray) -> None:
        self._start = start
        self.cells = np.arange(start.size * (AIR + 1)).reshape(*start.shape, AIR + 1)
        self._variables = self.cells.size
        self._rows: list[tuple[Sequence[int], Sequence[int], float, float]] = []
        self._kept: list[int] = []
        self._allow_only_scenes()
        self._count_kept_cubes()

    def require(self, constraint: Record) -> None:
        placements = [each for each in self._placements(constraint) if all(each)]
        if not constraint.present:
            for events in placements:
                self._add_row(list(itertools.chain(*events)), high=len(events) - 1)
            return
        chosen = [self._new_variable() for _ in placements]
        self._add_row(chosen, low=1)
        for variable, events in zip(chosen, placements, strict=True):
            for event in events:
                self._add_row([variable], minus=event, high=0)

    def solve(self) -> optimize.OptimizeResult:
        matrix = sparse.lil_array((len(self._rows), self._variables))
        for row, (plus, minus, _, _) in enumerate(self._rows):
            matrix[row, plus], matrix[row, minus] = 1, -1
        _, _, lows, highs = zip(*self._rows, strict=True)
        costs = np.zeros(self._variables)
        costs[self._kept] = -1
        return optimize.milp(
            costs,
            constraints=optimize.LinearConstraint(matrix.tocsr(), lows, highs),
            integrality=np.ones(self._variables),
            bounds=optimize.Bounds(0, 1),
            options={"node_limit": MAX_NODES, "mip_rel_gap": 0.1},
        )

    def _allow_only_scenes(self) -> None:
        cells, start = self.cells, self._start
        for column, level in np.ndindex(start.shape):
            self._add_row(cells[column, level].tolist(), low=1, high=1)
            if level == 0:
                self._add_row([cells[column, level, TABLE]], low=1)
            elif level == start.shape[1] - 1 or (column == HAND and level > 1):
                self._add_row([cells[column, level, AIR]], low=1)
            else:  # no cube floats
                self._add_row([cells[column, level, AIR]], [cells[column, level + 1, AIR]], high=0)
        for code in range(AIR):
            count = int(np.count_nonzero(start == code))
            self._add_row(cells[..., code].ravel().tolist(), low=count, high=count)

    def _count_kept_cubes(self) -> None:
        for column in range(HAND + 1, len(self._start)):
            for level in range(1, top(self._start, column) + 1):
                kept = self._new_variable()
                self._add_row(
                    [kept], [self.cells[column, level, self._start[column, level]]], high=0
                )
                if level > 1:
                    self._add_row([kept], [self._kept[-1]], high=0)
                self._kept.append(kept)

    def _placements(self, pattern: Record) -> Iterator[list[Event]]:
        terms, levels = pattern.terms[: pattern.length].tolist(), self._start.shape[1]
        columns = range(*columns_for(pattern, self._start))
        if pattern.relation == RUN:
            starts = range(levels + 1 - len(terms))
            for run, column, start in itertools.product(_plain_runs(terms), columns, starts):
                yield [self._event(term, column, start + n) for n, term in enumerate(run)]
        elif pattern.relation == ABOVE:
            pairs = itertools.combinations(range(1, levels - 1), 2)
            for column, (low, high) in itertools.product(columns, pairs):
                yield [self._event(terms[0], column, high), self._event(terms[1], column, low)]
        else:
            yield from self._sideways_placements(pattern.relation, terms, columns)

    def _sideways_placements(
        self, relation: int, terms: list[int], columns: range
    ) -> Iterator[list[Event]]:
        has = {(term, at): self._column_holds(term, at) for term in set(terms) for at in columns}
        for one, other in itertools.permutations(columns, 2):
            if relation == SCATTERED or columns_relate(relation, 1 << one, 1 << other):
                yield [has[terms[0], one], has[terms[-1], other]]
        if relation == SCATTERED:
            yield [self._event(terms[0], HAND, 1)]

    def _event(self, term: int, column: int, level: int) -> Event:
        return [self.cells[column, level, code] for code in range(AIR + 1) if term >> code & 1]

    def _column_holds(self, term: int, column: int) -> Event:
        events = [self._event(term, column, level) for level in range(self._start.shape[1])]
        variable = self._new_variable()
        for event in events:
            self._add_row(event, minus=[variable], high=0)
        self._add_row([variable], minus=list(itertools.chain(*events)), high=0)
        return [variable]

    def _new_variable(self) -> int:
        self._variables += 1
        return self._variables - 1

    def _add_row(
        self,
        plus: Sequence[int],
        minus: Sequence[int] = (),
        low: float = -np.inf,
        high: float = np.inf,
    ) -> None:
        self._rows.append((list(plus), list(minus), low, high))


def _plain_runs(terms: list[int]) -> list[list[int]]:
    """A pair whose upper cube is unlike the lower becomes one pair for each colour."""
    if not terms[-1] & UNLIKE_BELOW:
        return [terms]
    return [[terms[0] & 1 << code, terms[1] & ~(1 << code)] for code in range(1, AIR)]
