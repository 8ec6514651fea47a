"""The figures of signaling games and of remedies are whole, and show the result's numbers."""

import numpy as np
import pytest

import misreport
from misreport.games.signaling.figures import GAME
from tests.games import LOAN, signaling, talk
from tests.views.drawn import AWKWARD, drawn, flawed, flaws, row_names, texts

CHECKS = {"cost": 0.05, "fine": 0.2}
NAMES = {"types": AWKWARD[:3], "actions": ["a rather long name for an action", "$x_$", "Zürich"]}
SCENARIOS = {
    "awkward": signaling(LOAN | NAMES, checks=CHECKS, rounds=3),
    "large": signaling({"generator": "linear-bias", "types": 25}, checks=CHECKS, rounds=3),
    "moves": signaling(
        {
            "user": [[[2, 1, 0], [1, 1, 1]], [[-2, 1, 0], [-1, -1, -1]], [[0, 1, 2], [1, 0, 0]]],
            "learner": LOAN["learner"],
            "message_cost": [0, 0.25],
            "channel": [[0.8, 0.1, 0.1], [0, 0.9, 0.1]],
            "heard": AWKWARD[3:],
            **NAMES,
        },
        "replicator",
        "roth-erev",
        rounds=3,
    ),
    "smallest": signaling({"user": [[0]], "learner": [[0]]}, rounds=3),
}


@pytest.mark.parametrize("command", ["run", "compare", "solve", "audit", "remedy"])
@pytest.mark.parametrize(
    "name", ["awkward", *(pytest.param(n, marks=pytest.mark.slow) for n in [*SCENARIOS][1:])]
)
def test_no_figure_of_a_signaling_game_has_a_flaw(name, command):
    result = getattr(misreport, command)(misreport.load(SCENARIOS[name], replications=2))
    # The game's own tables are the same for every command.
    assert flawed(result, but=() if command == "solve" else GAME.split()) == {}
    assert name != "awkward" or "$x_$" in texts(drawn(result, "payoffs"))


def test_the_path_of_play_circles_pokers_equilibrium():
    learning = {"users.policy": "replicator", "learners.policy": "replicator"}
    result = misreport.run(misreport.load("poker", learning | {"users.count": 300}, rounds=150))
    name, figure = next(iter(misreport.figures(result).items()))
    assert name == "path" and "circles an equilibrium" in figure.finding
    plane, by_round = figure.axes
    assert plane.get_xlabel() == "“black” sends “raise”"
    assert plane.lines[0].get_xydata() == pytest.approx(np.array([[1 / 3, 2 / 3]]))
    black = result.agents.query("type == 'black'")
    bluffs = (black["message"] == "raise").groupby(black["round"]).mean()
    assert by_round.lines[0].get_ydata() == pytest.approx(bluffs.to_numpy())
    assert drawn(misreport.run("poker", rounds=3), "path") is None


def test_the_path_is_judged_by_its_whole_outcome():
    def title(scenario):
        return drawn(misreport.run(scenario), "path").finding

    # Babbling with both messages is an equilibrium, though its star has just one.
    babbling = misreport.load("lewis", {"payoffs.probs": [0.9, 0.1], "warmup": 0}, rounds=150)
    assert title(babbling).endswith("but near an equilibrium's outcome")
    # The two chances that are shown end at a star, but the third type's lie goes unanswered.
    game = {"user": [[1, 0, 0], [0, 1, 0], [0, 1, 0.9]], "learner": np.eye(3).tolist()}
    game["probs"] = [0.5, 0.2, 0.3]
    assert "not end near" in title(signaling(game, "replicator", "credulous", rounds=80))
    assert title(misreport.load("lewis")).endswith("ends near an equilibrium")


def test_the_ladder_runs_from_the_baseline_to_each_tried_figure():
    result = misreport.remedy(talk(bias=0.2, checks=CHECKS))
    figures, found = misreport.figures(result), result.summary["remedies"]
    (panel,) = figures["ladder"].axes
    names = row_names(panel)
    assert names == [*(name for name in found if name != "persuasion"), "persuasion"]
    starts, widths = np.array([(bar.get_x(), bar.get_width()) for bar in panel.patches]).T
    assert starts == pytest.approx(found[result.summary["baseline"]]["tried"])
    assert starts + widths == pytest.approx([found[name]["tried"] for name in names])
    cap = next(panel for panel in figures["rules"].axes if panel.get_title() == "cap")
    types, deployed = cap.collections[0].get_offsets().T
    assert np.allclose(deployed, np.minimum(types + 0.2, found["cap"]["rule"]["cap"]))
    assert not flaws(figures["ladder"]) and not flaws(figures["rules"])
