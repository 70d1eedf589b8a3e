"""Random scenes and goals, and a plain reading of goals to check the compiled one against."""

from itertools import permutations

from hypothesis import strategies as st

from deixis_ros.world.scene import COLOURS, Scene

HEIGHT = 3
colours = st.sampled_from(COLOURS[:3])
stacks = st.lists(colours, max_size=HEIGHT).map(tuple)
scenes = st.builds(Scene, st.tuples(stacks, stacks, stacks), st.none() | colours).filter(
    lambda scene: 1 <= len(scene.cubes) <= 5
)
cubes = colours | st.just("any")
pairs = st.lists(cubes, min_size=2, max_size=2)
runs = st.builds(
    lambda base, middle, cover: [*base, *middle, *cover],
    st.sampled_from([[], ["table"]]),
    st.lists(cubes, max_size=3),
    st.sampled_from([[], ["nothing"]]),
).filter(lambda run: len(run) >= 2)
ARGUMENTS = {
    "holding": cubes | st.just("nothing"),
    "stack": runs,
    "at": st.dictionaries(st.integers(0, 2), cubes | st.lists(cubes, max_size=3), min_size=1),
    "above": pairs,
    "left_of": pairs,
    "next_to": pairs,
    "together": cubes,
    "tallest": st.integers(1, 4),
    "flat": st.just(True),
    "sorted": st.just(True),
}
goals = st.recursive(
    st.one_of([st.fixed_dictionaries({key: value}) for key, value in ARGUMENTS.items()]),
    lambda inner: (
        st.fixed_dictionaries({"not": inner})
        | st.fixed_dictionaries({"all": st.lists(inner, min_size=2, max_size=3)})
        | st.fixed_dictionaries({"any": st.lists(inner, min_size=2, max_size=2)})
    ),
    max_leaves=3,
)
RELATIONS = {  # of two cubes, each given as its slot and level
    "above": lambda a, b: a[0] == b[0] and a[1] > b[1],
    "left_of": lambda a, b: a[0] < b[0],
    "next_to": lambda a, b: abs(a[0] - b[0]) == 1,
}


def match(terms, things):
    return len(terms) == len(things) and all(
        term == thing or (term == "any" and thing in COLOURS)
        for term, thing in zip(terms, things, strict=True)
    )


def is_met(goal, scene):
    [(kind, value)] = goal.items()
    if kind in ("all", "any"):
        return (all if kind == "all" else any)(is_met(part, scene) for part in value)
    if kind == "not":
        return not is_met(value, scene)
    if kind in ("flat", "sorted"):
        sizes = [len(stack if kind == "flat" else set(stack)) for stack in scene.stacks]
        return scene.held is None and max(sizes) <= 1
    return is_condition_met(kind, value, scene)


def is_condition_met(kind, value, scene):
    lying = {(x, y): cube for x, stack in enumerate(scene.stacks) for y, cube in enumerate(stack)}
    if kind == "holding":
        return match([value], [scene.held or "nothing"])
    if kind == "stack":
        columns = [("table", *stack, "nothing") for stack in scene.stacks]
        return any(match(value, c[y : y + len(value)]) for c in columns for y in range(len(c)))
    if kind == "at":
        return all(
            match(what, scene.stacks[slot])
            if isinstance(what, list)
            else any(match([what], [cube]) for cube in scene.stacks[slot])
            for slot, what in value.items()
        )
    if kind == "together":
        slots = {slot for (slot, _), cube in lying.items() if match([value], [cube])}
        return len(slots) <= 1 and not match([value], [scene.held])
    if kind == "tallest":
        return max(scene.heights) >= value
    return any(
        RELATIONS[kind](a, b) and match(value, [lying[a], lying[b]])
        for a, b in permutations(lying, 2)
    )


def moved(scene, slot):
    """The scene after the one move that there is at a slot, or None if it is illegal."""
    stacks, stack = list(scene.stacks), scene.stacks[slot]
    if len(stack) == (HEIGHT if scene.held else 0):
        return None
    stacks[slot] = (*stack, scene.held) if scene.held else stack[:-1]
    return Scene(tuple(stacks), None if scene.held else stack[-1])


def fewest_moves(scene, is_goal):
    layer, met, moves = {scene}, {scene, None}, 0
    while layer and not any(map(is_goal, layer)):
        layer = {moved(each, slot) for each in layer for slot in range(len(scene.stacks))} - met
        met |= layer
        moves += 1
    return moves if layer else None
