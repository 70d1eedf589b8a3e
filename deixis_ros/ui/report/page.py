"""The report: one page that needs no other file, runs no script and fetches nothing."""

from base64 import b64encode
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib.metadata import version
from pathlib import Path

import numpy as np

from deixis_ros.bags.reader import Bag
from deixis_ros.errors import InputError
from deixis_ros.experiments.confidence import mean_of
from deixis_ros.experiments.plots import COLOURS
from deixis_ros.files import replacing
from deixis_ros.learners.policy import load_policy
from deixis_ros.training.teaching import with_learned_goal
from deixis_ros.ui.markup import Html, as_clock, belief, counted, figures, joined, tag
from deixis_ros.ui.report.charts import (
    as_svg,
    draw_goals_learned,
    draw_reward,
    draw_solved,
    line_sample,
)
from deixis_ros.ui.report.episodes import imagined_episode, recorded_episode
from deixis_ros.ui.report.runs import PLACES, RunRecord, read_runs

STYLE = Path(__file__).with_name("page.css")
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
MAX_PORTRAITS, MAX_FAULTS = 8, 30
BANDS = (
    "Lines are means over runs. Bands and ± are 95% confidence intervals of the mean. A line ends"
    " where the shortest of its runs does."
)

LEARNED = (
    "A goal is learned from the frozen test on which, as on all later ones, the policy solves 95%"
    " of new scenes in at most 1.1 times the fewest moves. Its bands are over goals."
)

EXPERIMENTS = (
    "While dyna-rules learns, it moves to test its guesses rather than to earn reward, so its"
    " curves need not steepen."
)

Group = list[RunRecord]
MEASURES: dict[str, Callable[[RunRecord], float | None]] = {
    "episodes": lambda run: _own(run, "episodes"),
    "solved": lambda run: _own(run, "solved"),
    "moves": lambda run: run.total("moves"),
    "arm moves": lambda run: run.total("arm_moves"),
    "steps": lambda run: run.total("steps"),
    "questions": lambda run: run.summary.questions,
    "frozen test, % solved": lambda run: None if _other_tests(run) else run.summary.percent_solved,
    "% learned": lambda run: 100 * bool(run.summary.test_learned) if run.summary.family else None,
    "score": lambda run: run.summary.test_score,
}


def write_report(folder: Path) -> Path:
    """The report of one run, in its folder."""
    save_page(report_page(*read_runs([folder]), None), path := folder / "report.html")
    return path


def save_page(text: str, path: Path) -> None:
    with replacing(path) as file:
        file.write(text.encode(errors="replace"))


def report_page(runs: Sequence[RunRecord], lost: Counter[str], learner: str | None) -> str:
    """`learner` is a user's own class, whose policies may then be opened."""
    groups = _grouped(runs)
    title = f"{_listed(run.who for run in runs)} on {_listed(run.goal for run in runs)}"
    places = _listed(PLACES[run.summary.place] for run in runs)
    source = _source(runs[0]) if len(runs) == 1 else f"{len(runs):,} runs"
    head = [
        tag("meta", charset="utf-8"),
        tag("meta", content=POLICY, **{"http-equiv": "Content-Security-Policy"}),
        Html('<meta name="viewport" content="width=device-width, initial-scale=1">'),
        tag("title", f"deixis_ros: {title}"),
        tag("style", Html(STYLE.read_text())),
    ]
    body = [
        tag("h1", title),
        tag("p.note", f"{source}, {places}. Report by deixis_ros {version('deixis_ros')}."),
        _headline(runs[0]) if len(runs) == 1 else "",
        *_learning(groups, is_alone=len(runs) == 1),
        *_portraits(groups, learner),
        *_robot_time(runs),
        *_faults(runs, lost),
    ]
    return f"<!doctype html>\n{tag('html', tag('head', *head), tag('body', *body), lang='en')}\n"


def _own(run: RunRecord, total: str) -> float | None:
    """A pupil played none of the episodes in its run's curve."""
    return None if run.summary.explorer else run.column(total)[-1]


def _other_tests(run: RunRecord) -> dict[str, float | None]:
    """The share solved of each test task, unless the only one is the task that was learned."""
    tests = {test.test_task: test.percent_solved for test in run.summary.tests}
    return {} if tests.keys() <= {run.summary.task} else tests


def _listed(names: Iterable[str]) -> str:
    *others, last = dict.fromkeys(names)
    return f"{', '.join(others)} and {last}" if others else last


def _source(run: RunRecord) -> str:
    return f"The run in {run.folder}, with seed {run.summary.seed}"


def _grouped(runs: Sequence[RunRecord]) -> list[Group]:
    groups: dict[object, Group] = {}
    for run in runs:
        key = run.goal, run.who, *sorted(run.settings.items())
        groups.setdefault(key, []).append(run)
    return list(groups.values())


def _label(group: Group, among: Sequence[Group]) -> str:
    """Who it is, and whatever tells this group from the others."""
    run, others = group[0], [other[0] for other in among]
    kin = [other for other in others if other.who == run.who]
    words = [run.who]
    for name, value in run.settings.items():
        rivals = others if name in ("place", "frozen", "start", "stopped") else kin
        if value and len({other.settings.get(name) for other in rivals}) > 1:
            words.append(value)
    return ", ".join(words)


def _headline(run: RunRecord) -> Html:
    steps, arm_moves, episodes, solved = map(int, run.curve[-1, :4])
    by = f" by {run.summary.agent}, exploring" if run.summary.explorer else ""
    values: dict[str, object] = {f"episodes solved{by}": f"{solved:,} of {episodes:,}"}
    if run.summary.shown is not None and not steps:
        return figures({"examples": run.summary.shown, "questions": run.summary.questions})
    if tested := run.summary.test_episodes:
        whose = f" by {run.summary.learner}" if by else ""
        values[f"solved in the frozen test{whose}"] = f"{run.summary.test_solved} of {tested}"
    if (moves := run.total("moves")) is not None:
        values["moves, resets included"] = f"{moves:,.0f}"
    values |= {"arm moves": f"{arm_moves:,}", "glances": f"{steps - arm_moves:,}"}
    if run.status:
        values["robot time, min:s"] = as_clock(run.status.robot_seconds)
    return figures(values)


def _learning(groups: Sequence[Group], is_alone: bool) -> Iterator[Html]:
    has_curves = any(group[0].total("steps") for group in groups)
    for task in dict.fromkeys(group[0].goal for group in groups if has_curves or not is_alone):
        yield tag("h2", f"Learning: {task}")
        rivals = [group for group in groups if group[0].goal == task]
        draws = [draw_goals_learned] if rivals[0][0].summary.family else [draw_solved, draw_reward]
        for first in range(0, len(rivals), len(COLOURS)):
            shown = rivals[first : first + len(COLOURS)]
            charts = [
                _image(as_svg(draw(shown)), "svg+xml", f"Learning curves on {task}")
                for draw in draws
                if has_curves
            ]
            rows = [_results(group, n, rivals) for n, group in enumerate(shown) if not is_alone]
            yield tag("section", tag("div.charts", *charts), _table(rows) if rows else "")
    if any(group[0].summary.family for group in groups):
        yield tag("p.note", LEARNED)
    if has_curves and any(_experiments(group[0]) for group in groups):
        yield tag("p.note", EXPERIMENTS)
    if any(group[0].summary.explorer for group in groups):
        yield tag("p.note", "The curve of a learner trained in a model is that of the explorer.")
    if any(len(group) > 1 for group in groups):
        yield tag("p.note", BANDS)


def _experiments(run: RunRecord) -> bool:
    return run.summary.agent == "dyna-rules" and not (run.summary.frozen or run.summary.family)


def _results(group: Group, number: int, rivals: Sequence[Group]) -> dict[str, object]:
    label = joined([_image(line_sample(number), "svg+xml", "", "img.key"), _label(group, rivals)])
    row: dict[str, object] = {"": label, "runs": len(group)}
    columns = {name: list(map(measure, group)) for name, measure in MEASURES.items()}
    for task in _other_tests(group[0]):
        columns[f"{task}, % solved"] = [_other_tests(run).get(task) for run in group]
    for name, column in columns.items():
        row[name] = None
        if values := [value for value in column if value is not None]:
            mean, margin = mean_of(np.array(values))
            digits = 2 if name == "score" else int(abs(mean) < 100 and mean % 1 + margin > 0)
            row[name] = f"{mean:,.{digits}f}" + f" ± {margin:,.{digits}f}" * bool(margin)
    if group[0].summary.family and group[0].total("moves"):
        median = np.median([run.summary.moves_to_learn or np.inf for run in group])
        row["median moves to learn"] = f"{median:,.0f}" if median < np.inf else "not reached"
    return row


def _portraits(groups: Sequence[Group], learner: str | None) -> Iterator[Html]:
    """Of the first run of each group."""
    kept = [group for group in groups if (group[0].folder / "policy.npz").is_file()]
    for group in kept[:MAX_PORTRAITS]:
        run = group[0]
        whose = (
            f" on {run.summary.task if run.summary.family else run.goal}: {_label(group, groups)}"
            if len(groups) > 1
            else ""
        )
        yield tag("h2", f"What was learned{whose}")
        if len(group) > 1 or whose:
            yield tag("p.note", f"{_source(run)}.")
        try:
            yield from _portrait(run, learner if learner == run.summary.learner else None)
        except InputError as error:
            yield tag("p", error)
    if len(kept) > MAX_PORTRAITS:
        yield tag("p.note", "For what the other runs learned, give fewer at a time.")


def _portrait(run: RunRecord, learner: str | None) -> Iterator[Html]:
    policy = load_policy(run.folder, learner=learner)
    if policy.name != run.summary.agent:
        yield tag("p.note", f"This is the policy of {policy.name}; {run.summary.agent} acted.")
    elif run.summary.explorer:
        yield tag("p.note", f"The run ended before {run.summary.learner} was trained.")
    yield belief(policy.learner.explain(policy.senses))
    if run.status and not run.summary.explorer:
        episode = recorded_episode(Bag(run.folder, lambda _: None), policy.senses.action_names)
    else:
        episode = imagined_episode(policy, policy.task or with_learned_goal(policy))
    if episode:
        yield joined([tag("h3", "An episode"), tag("p.note", episode.title)])
        pictures = (
            tag("figure", _image(jpeg, "jpeg", caption), tag("figcaption", caption))
            for jpeg, caption in episode.pictures
        )
        yield tag("div.episode", *pictures)


def _robot_time(runs: Sequence[RunRecord]) -> Iterator[Html]:
    rows: list[dict[str, object]] = [
        {
            "": run.folder,
            "in all, min:s": as_clock(status.robot_seconds),
            "of that, resets": as_clock(status.reset_seconds),
            "moves": f"{run.column('moves')[-1]:,.0f}",
            "arm moves": f"{run.column('arm_moves')[-1]:,.0f}",
            "reset moves": f"{status.reset_moves:,}",
            "recovery moves": status.mending_moves,
            "calibration moves": status.calibration_moves,
            "failed moves": status.failed_moves,
            "requests for help": status.help_requests,
        }
        for run in runs
        if (status := run.status)
    ]
    yield tag("h2", "Robot time")
    yield _table(rows) if rows else tag("p", "None: no arm took part.")


def _faults(runs: Sequence[RunRecord], lost: Counter[str]) -> Iterator[Html]:
    faults = sum((run.faults for run in runs), lost)
    missed = sum(run.status.failed_moves for run in runs if run.status)
    faults += Counter({"The camera saw a move go otherwise than planned.": missed})
    yield tag("h2", "Faults")
    rows: list[dict[str, object]] = [{"": what, "times": n} for what, n in faults.most_common()]
    yield _table(rows[:MAX_FAULTS]) if rows else tag("p", "None were recorded.")
    if len(rows) > MAX_FAULTS:
        yield tag("p.note", f"And {counted(len(rows) - MAX_FAULTS, 'rarer kind')}.")


def _table(rows: Sequence[dict[str, object]]) -> Html:
    names = list(dict.fromkeys(name for row in rows for name in row))
    names = [name for name in names if any(row.get(name) is not None for row in rows)]
    lines = (
        tag("tr", *(tag("td", "" if row.get(n) is None else row[n], title=n) for n in names))
        for row in rows
    )
    return tag("table", tag("tr", *(tag("th", name) for name in names)), *lines)


def _image(data: bytes, kind: str, description: str, name: str = "img") -> Html:
    return tag(name, src=f"data:image/{kind};base64,{b64encode(data).decode()}", alt=description)
