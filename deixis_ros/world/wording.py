"""Each predicate in plain words: as it stands, and negated."""

Words = tuple[str, str]


def holding(cube: str) -> Words:
    if cube in ("any", "nothing"):
        empty, full = "the hand is empty", "the hand is full"
        return (full, empty) if cube == "any" else (empty, full)
    return f"the hand holds {_a(cube)}", f"the hand holds no {_noun(cube)}"


def stack(*run: str) -> Words:
    uncovered = run[-1] == "nothing"
    upper, *lower = reversed(run[:-1] if uncovered else run)
    if upper == "table":
        return "a slot is empty", "no slot is empty"
    if not lower:
        return _some_or_no(upper, "is on top of its stack")
    bases = " that lies on ".join("the table" if term == "table" else _a(term) for term in lower)
    return _some_or_no(upper, f"lies {'uncovered ' * uncovered}on {bases}")


def at(slot: int, cube: str) -> Words:
    return _some_or_no(cube, f"is at slot {slot}")


def exactly(slot: int, *cubes: str) -> Words:
    if not cubes:
        return f"slot {slot} is empty", f"slot {slot} is not empty"
    listed = " on ".join(map(_a, reversed(cubes)))
    return f"slot {slot} has just {listed}", f"slot {slot} does not have just {listed}"


def above(upper: str, lower: str) -> Words:
    return _some_or_no(upper, f"is above {_a(lower)} in one stack")


def left_of(left: str, right: str) -> Words:
    return _some_or_no(left, f"is to the left of {_a(right)}")


def next_to(one: str, other: str) -> Words:
    return _some_or_no(one, f"is on a slot next to {_a(other)}")


def together(cube: str) -> Words:
    every = f"every {_noun(cube)} is in one stack"
    return every, f"not {every}"


def tallest(cubes: int) -> Words:
    return f"a stack is at least {cubes} high", f"no stack is {cubes} or more high"


def flat() -> Words:
    return "every cube lies on the table", "not every cube lies on the table"


def unmixed() -> Words:
    return "every cube is in a stack of one colour", "not every cube is in a stack of one colour"


def _some_or_no(cube: str, rest: str) -> Words:
    return f"{_a(cube)} {rest}", f"no {_noun(cube)} {rest}"


def _noun(term: str) -> str:
    return "cube" if term == "any" else f"{term} cube"


def _a(term: str) -> str:
    noun = _noun(term)
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"
