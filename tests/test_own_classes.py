"""Users' own classes cannot corrupt a game, are never answered from the past, and fail clearly."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import misreport
from misreport import InputError
from misreport.base.naming import added_classes
from misreport.cli import invoke
from misreport.cli.catalogue import catalogue
from tests.games import labeling, talk, vote

YES, NO = np.ones(1), np.zeros(1)
SCALED = """
import misreport

SETTINGS = {"times": 1}
LIMIT = 10

def scale():
    return min(SETTINGS["times"], LIMIT) * 1.0

class Base(misreport.UserPolicy):
    factor = 1

class Scaled(Base):
    name = "scaled"

    def report(self, view):
        return view.truth + self.factor * scale() * view.bias
"""
EDITS = [
    ("* view.bias", "* view.bias * 2"),
    ("* 1.0", "* 2.0"),
    ('"times": 1', '"times": 2'),
    ("LIMIT = 10", "LIMIT = 0"),
    ("factor = 1", "factor = 2"),
]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def swept(**options):
    scenario = talk("scaled", "credulous", 3, rounds=2, replications=1)
    return misreport.sweep(scenario, {"bias": [0.1]}, jobs=1, out="out", **options)


@pytest.mark.parametrize("edit", EDITS, ids=lambda edit: edit[1])
@pytest.mark.parametrize("home", ["<a notebook's cell>", "plugin.py"])
def test_a_sweep_never_resumes_past_an_edit_to_a_class(edit, home):
    def define(code):
        Path("plugin.py").write_text(code)
        exec(compile(code, home, "exec"), {"__name__": "mine"})

    define(SCALED)
    before = swept().runs["learner_utility"][0]
    define(SCALED)
    told = []
    swept(progress=lambda done, _: told.append(done))
    assert told == [1]
    define(SCALED.replace(*edit))
    with pytest.raises(InputError, match="your user policy 'scaled' changed since"):
        swept()
    assert swept(overwrite=True).runs["learner_utility"][0] != before


@pytest.mark.slow
def test_a_plugins_sweep_resumes_in_another_process_until_a_module_that_it_uses_changes():
    Path("knobs.py").write_text("TIMES = 1.0\n")
    Path("plugin.py").write_text("import knobs" + SCALED.replace("* 1.0", "* knobs.TIMES"))
    sweep = "sweep crawford-sobel --set users.policy=scaled --vary bias=0.1 --plugin plugin.py"
    sweep += " --rounds 2 --replications 1 --jobs 1 --out out"

    def status():
        command = [sys.executable, "-B", "-m", "misreport", *sweep.split()]
        return subprocess.run(command, capture_output=True).returncode

    assert [status(), status()] == [0, 0]
    Path("knobs.py").write_text("TIMES = 2.0\n")
    assert status() == 2


def test_a_concept_class_that_is_changed_in_place_is_built_again():
    class Single(misreport.Pool):
        name, row = "single", (1, 1)

        def labelings(self):
            return {"the one": np.array(self.row)}

    scenario = {**labeling([[1, 1]], []), "concepts": {"kind": "single"}}
    assert misreport.solve(scenario).summary["optimal_risk"] == 0
    Single.row = (0, 1)
    assert misreport.solve(scenario).summary["optimal_risk"] == 0.5


def arrays_in(value, path, seen):
    """Every array that can be reached through the attributes of what a class is handed."""
    if isinstance(value, np.ndarray):
        yield path, value
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from arrays_in(inner, f"{path}[{key!r}]", seen)
    elif type(value).__module__.startswith("misreport") and id(value) not in seen:
        seen[id(value)] = value
        lazy = ("costs", "slope", "best", "favourites", "equilibrium", "bias_vector")
        for name in {*vars(value), *lazy}:
            if not name.startswith("_"):
                yield from arrays_in(getattr(value, name, None), f"{path}.{name}", seen)


@pytest.mark.parametrize(
    "scenario",
    [
        talk("nosy", "nosy", 4),
        talk("nosy", "adaptive", 4, prior={"support": [[0, 1], [1, 0]]}, bias=[0.1, 0.1]),
        talk("nosy", [{"policy": "nosy", "count": 2}, {"policy": "ignore"}], 4, noise=0.2),
        vote("nosy", mechanism="nosy"),
        vote("nosy", mechanism="nosy", sampling={"size": 3}),
        {"game": "labeling", "profile": {"generator": "plane"}, "labelers": {"policy": "nosy"}},
    ],
)
def test_every_array_that_a_class_is_handed_is_read_only(scenario):
    handed = {}

    def note(**given):
        for name, value in given.items():
            for path, array in arrays_in(value, name, {}):
                handed[path] = handed.get(path, False) or array.flags.writeable

    class User(misreport.UserPolicy):
        name = "nosy"

        def report(self, view):
            return view.wanted

        def learn(self, view, reports, utilities):
            note(view=view, reports=reports, utilities=utilities)

    class Echo(misreport.Rule):
        def respond(self, heard):
            note(heard=heard)
            return heard

    class Learner(misreport.LearnerPolicy):
        name = "nosy"

        def rule(self, game):
            return Echo(game.wire)

        def learn(self, game, heard, truth):
            note(game=game, heard=heard, truth=truth)

    class Labeler(misreport.LabelerPolicy):
        name, sequential = "nosy", True

        def report(self, view):
            note(view=view)
            return 1 - view.honest

        def learn(self, view, reports, utilities):
            note(view=view, utilities=utilities)

    class Mechanism(misreport.Mechanism):
        name = "nosy"

        def decide(self, poll):
            note(poll=poll)
            return misreport.Lottery.certain(poll.best)

    misreport.run(scenario, rounds=2)
    assert len(handed) > 5 and [path for path in handed if handed[path]] == []


def test_a_mechanism_cannot_rewrite_the_optimum():
    class Vandal(misreport.Mechanism):
        name = "vandal"

        def decide(self, poll):
            poll.best[:] = 1
            return misreport.Lottery.certain(poll.best)

    with pytest.raises(ValueError, match=r"(?s)Your mechanism 'vandal'.*Change a \.copy\(\)"):
        misreport.run(vote(mechanism="vandal"))


@pytest.mark.parametrize("way", ["mixin first", "mixin last", "parent", "assigned"])
@pytest.mark.parametrize("side", ["users", "learners", "labelers"])
def test_hooks_are_found_however_they_are_inherited(side, way):
    calls = []
    family = {
        "users": misreport.UserPolicy,
        "learners": misreport.LearnerPolicy,
        "labelers": misreport.LabelerPolicy,
    }[side]

    class Hooks:
        def reset(self, count, rng):
            calls.append("reset")

        def learn(self, *told):
            calls.append("learn")

    class Plays(family):
        def report(self, view):
            return view.truth if side == "users" else view.honest

        def rule(self, game):
            return game.equilibrium.play

    bases = {
        "mixin first": (Hooks, Plays),
        "mixin last": (Plays, Hooks),
        "parent": (type("Parent", (Hooks, Plays), {}),),
        "assigned": (Plays,),
    }[way]
    pupil = type("Pupil", bases, {"name": "pupil", "__module__": __name__})
    if way == "assigned":
        pupil.reset, pupil.learn = Hooks.reset, Hooks.learn
    misreport.run(vote("pupil") if side == "labelers" else talk(**{side: "pupil"}), rounds=3)
    assert calls == ["reset", "learn", "learn", "learn"]


def test_a_rule_from_a_mixin_inherits_neither_theorem_nor_shortcuts():
    class Proportional:
        def decide(self, poll):
            yes = poll.weights @ poll.reports[:, 0]
            return misreport.Lottery([YES, NO], [yes, 1 - yes])

    class Mixed(Proportional, misreport.Mechanism.find("srd")):
        name = "mixed"

    audited = misreport.audit(vote(), coalition=2).summary["mechanisms"]["mixed"]
    assert (audited["verdict"], audited["bound"]) == ("manipulable", None)
    assert misreport.solve(vote()).summary["mechanisms"]["mixed"]["theorem"] is None


def test_a_mechanism_changed_in_mid_run_decides_the_next_round():
    class Quota(misreport.Mechanism):
        name, t = "quota", 0.9

        def decide(self, poll):
            return misreport.Lottery.certain(1.0 * (poll.weights @ poll.reports >= self.t))

    model = misreport.build_model(vote("best-response", mechanism="quota"))
    seen = []
    for model.committee.mechanism.t in (0.9, 0.9, 0.5, 0.1):
        model.step()
        seen.append((model.committee.concept[0], model.labelers[0].lied))
    # At a half, the first representative's three fifths of the weight can carry the vote.
    assert seen == [(0, False), (0, False), (1, True), (1, True)]


def test_a_sequential_policy_is_asked_again_when_something_outside_changes():
    orders = {"lie": False}

    class Obedient(misreport.LabelerPolicy):
        name, sequential = "obedient", True

        def report(self, view):
            return np.ones_like(view.honest) if orders["lie"] else view.honest

    model, liars = misreport.build_model(vote("obedient")), []
    for orders["lie"] in (False, False, True):
        model.step()
        liars.append(model.metrics["liars"])
    assert liars == [0, 0, 1]


def test_a_built_in_policys_option_can_be_changed_in_mid_run():
    model = misreport.build_model(vote([{"policy": "epsilon-truthful", "options": {"epsilon": 1}}]))
    liars = []
    for model.labelers[0].policy.epsilon in (1, 1, 0.1):  # the lie gains a third
        model.step()
        liars.append(model.metrics["liars"])
    assert liars == [0, 0, 0.5]


FAULTY = """
import misreport

def share(count):
    return 1 / count

class Faulty(misreport.UserPolicy):
    name = "faulty"

    def reset(self, count, rng):
        self.left = 3

    def report(self, view):
        self.left -= 1
        return view.truth * share(self.left)
"""


@pytest.mark.parametrize(
    "command",
    ["run", "audit", "compare --jobs 2", "sweep --vary bias=0.1 --jobs 1 --replications 1"],
)
@pytest.mark.slow
def test_an_exception_shows_the_class_the_round_and_only_the_users_frames(command, capsys):
    Path("faulty.py").write_text(FAULTY)
    name, *options = command.split()
    options += ["--plugin", "faulty.py", "--set", "users.policy=faulty", "--rounds", "5"]
    assert invoke([name, "crawford-sobel", *options]) == 1
    told = capsys.readouterr().err
    assert "Your user policy 'faulty' failed in round 3. ZeroDivisionError" in told
    assert 'File "faulty.py", line 15, in report' in told and "return 1 / count" in told
    assert told.count('File "') == 2 and "Traceback" not in told


def test_from_python_the_exception_keeps_its_type():
    class Fussy(misreport.Mechanism):
        name = "fussy"

        def decide(self, poll):
            raise KeyError("quorum")

    with pytest.raises(KeyError, match=r"Your mechanism 'fussy' failed\. KeyError: 'quorum'"):
        misreport.solve(vote())
    with pytest.raises(KeyError, match="Your mechanism 'fussy' failed in round 1"):
        misreport.build_model(vote(mechanism="fussy")).step()


class Flat(misreport.Rule):
    def respond(self, heard):
        return heard[:, 0]


@pytest.mark.parametrize(
    ("family", "methods", "scenario", "message"),
    [
        ("UserPolicy", {}, talk("odd"), "has no method `report`"),
        ("UserPolicy", {"report": lambda *_: "high"}, talk("odd"), "that are no numbers"),
        ("UserPolicy", {"report": lambda _: 0}, talk("odd"), r"to be report\(self, view\)"),
        (
            "LabelerPolicy",
            {"report": lambda _, view: view.honest, "learn": lambda _, view, utilities: None},
            vote("odd"),
            r"to be learn\(self, view, reports, utilities\)",
        ),
        ("LearnerPolicy", {"rule": lambda *_: None}, talk(learners="odd"), "must return a Rule"),
        (
            "LearnerPolicy",
            {"rule": lambda _, game: Flat(game.wire)},
            talk(learners="odd"),
            r"models of shape \(200,\)",
        ),
        (
            "Mechanism",
            {"decide": lambda *_: misreport.Lottery([YES, NO], [1.5, -0.5])},
            vote(mechanism="odd"),
            "chances of at least 0",
        ),
    ],
)
def test_a_wrong_return_gets_one_line(family, methods, scenario, message):
    type("Odd", (getattr(misreport, family),), {"name": "odd", "__module__": __name__, **methods})
    with pytest.raises(InputError, match=message):
        misreport.run(scenario)


@pytest.mark.parametrize("changed", ["imported table", "array", "private attribute"])
def test_a_sweep_never_resumes_past_a_change_to_data_that_a_class_uses(changed):
    code = SCALED.replace('SETTINGS = {"times": 1}', "").replace("* 1.0", "* TABLE[0]")
    code = code.replace("factor = 1", "_factor = 1").replace("self.factor", "self._factor")
    Path("plugin.py").write_text(code)
    names = {"__name__": "mine", "SETTINGS": {"times": 1}, "TABLE": np.ones(2)}
    exec(compile(code, "plugin.py", "exec"), names)
    swept()
    swept()
    if changed == "private attribute":
        names["Base"]._factor = 2
    else:
        names["TABLE" if changed == "array" else "SETTINGS"][
            0 if changed == "array" else "times"
        ] = 2
    with pytest.raises(InputError, match="your user policy 'scaled' changed since"):
        swept()


@pytest.mark.parametrize("hook", ["def report(me, view):", "@staticmethod\n    def report(view):"])
def test_a_hook_of_any_form_is_shown_without_our_frames(hook, capsys):
    head = "import misreport\nclass Odd(misreport.UserPolicy):\n    name = 'odd'\n"
    Path("odd.py").write_text(f"{head}    {hook}\n        return 1 / 0\n")
    assert invoke(["run", "crawford-sobel", "--plugin=odd.py", "--set=users.policy=odd"]) == 1
    told = capsys.readouterr().err
    assert "failed in round 1. ZeroDivisionError" in told
    assert told.count('File "') == told.count('File "odd.py"') == 1


def test_a_class_is_built_in_only_if_it_says_so_itself():
    class Mine(misreport.Mechanism.find("erm")):
        name, __module__ = "mine", "misreport.mechanisms"

    assert Mine.__base__.built_in and not Mine.built_in


def test_every_class_that_comes_with_the_package_is_declared_built_in():
    catalogue()  # which imports every family
    assert not [each for each in added_classes() if each.__module__.startswith("misreport.")]
