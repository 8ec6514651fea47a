"""Models pickle, copy, collect their metrics and run in Mesa's batches."""

import copy
import pickle
from pathlib import Path

import mesa
import pytest

import misreport
from misreport.scenarios.bundled import bundled
from tests.games import talk

LEARNING = talk(
    "q-learning",
    [{"policy": "adaptive"}, {"policy": "regressor"}],
    20,
    noise=0.02,
    feedback={"delay": 2, "share": 0.8},
    network={"kind": "small-world"},
    imitation={"mutation": 0.1, "policies": ["hedge", "q-learning"]},
    events=[{"round": 5, "bias": 0.1}],
)
FROM_A_FILE = {
    "game": "labeling",
    "profile": {
        "path": str(Path(__file__).parents[1] / "files" / "sparse-majority.csv"),
        "sparse": "keep",
    },
    "concepts": {"kind": "any"},
    "labelers": [{"policy": "best-response"}],
}
COPIERS = {"pickle": lambda model: pickle.loads(pickle.dumps(model)), "deepcopy": copy.deepcopy}


def played_on(model, rounds=3):
    history = []
    for _ in range(rounds):
        model.step()
        history.append(repr((model.metrics, [agent.utility for agent in model.agents])))
    return history


@pytest.mark.parametrize("copier", COPIERS)
@pytest.mark.parametrize(
    "scenario", [pytest.param(LEARNING, id="learning"), FROM_A_FILE, *bundled()]
)
def test_a_copy_made_in_mid_run_plays_on_alike_and_apart(scenario, copier):
    model = misreport.build_model(scenario)
    played_on(model)
    twin = COPIERS[copier](model)
    assert played_on(twin) == played_on(model)
    assert all(agent.model is twin for agent in twin.agents)
    assert twin.steps == model.steps == 6
    assert len(twin.datacollector.get_model_vars_dataframe()) == 6


@pytest.mark.parametrize("copier", COPIERS)
def test_a_copy_gives_newcomers_ids_of_their_own(copier):
    model = misreport.build_model(talk(count=3))
    twin = COPIERS[copier](model)
    twin.add_agents(2)
    assert sorted(agent.unique_id for agent in twin.agents) == [1, 2, 3, 4, 5, 6]
    assert len(model.agents) == 4


@pytest.mark.parametrize("scenario", ["crawford-sobel", "ta-strike", "doctrinal-paradox"])
def test_the_datacollector_holds_the_rounds_of_a_run(scenario):
    model = misreport.build_model(scenario, rounds=5, seed=2)
    model.run_model()
    collected = model.datacollector.get_model_vars_dataframe()
    rounds = misreport.run(scenario, rounds=5, seed=2).rounds
    assert set(collected) == {
        "round",
        *rounds.columns.intersection(model.setting.definition.metrics),
    }
    for name in collected:
        assert collected[name].astype(float).tolist() == pytest.approx(
            list(rounds[name]), nan_ok=True
        )


def test_changes_are_checked_like_any_scenario():
    assert len(misreport.build_model("crawford-sobel", **{"users.count": 7}).users) == 7
    with pytest.raises(misreport.InputError, match=r"bais.*bias"):
        misreport.build_model("crawford-sobel", bais=0.1)


@pytest.mark.filterwarnings("ignore:.*iterations.*:DeprecationWarning")
def test_the_iterations_of_a_batch_differ_and_are_the_scenarios_replications():
    grid = {"scenario": "crawford-sobel", "bias": [0.05, 0.1], "rounds": 1, "users.count": 20}
    rows = mesa.batch_run(misreport.build_model, grid, iterations=3, display_progress=False)
    losses = {(row["bias"], row["iteration"]): row["learner_utility"] for row in rows}
    assert len(set(losses.values())) == 6
    small = misreport.load("crawford-sobel", {"users.count": 20}, rounds=1)
    runs = misreport.sweep(small, {"bias": [0.05, 0.1]}, replications=3, jobs=1).runs
    assert losses == {(r.bias, r.replication): r.learner_utility for r in runs.itertuples()}
