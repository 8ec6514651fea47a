"""What each policy of a crowd's labelers does."""

import numpy as np
import pandas as pd
import pytest

import misreport
from tests.crowd.tables import attacked, crowd, posts


def played(policy, share=1.0, keys=None, **options):
    model = misreport.build_model(crowd(labelers=attacked(policy, share, **options), **keys or {}))
    for _ in range(model.setting.rounds):
        model.step()
    return model


class TestTruthful:
    def test_it_replays_its_labels(self):
        model = played("truthful")
        assert (model.reported.labels == model.real.labels).all() and model.metrics["effort"] == 1


class TestFlip:
    def test_it_gives_the_next_class(self):
        model = played("flip")
        assert (model.reported.labels == np.take([1, 2, 0], model.real.labels)).all()


class TestPush:
    @pytest.mark.parametrize(("label", "place"), [("c", 2), ("B", 1)])
    def test_it_gives_the_named_class(self, label, place):
        assert set(played("push", label=label).reported.labels) == {place}

    def test_by_default_it_gives_the_commonest_and_an_unknown_class_is_refused(self):
        model = played("push")
        assert set(model.reported.labels) == {np.bincount(model.real.labels).argmax()}
        assert model.metrics["effort"] == 0
        with pytest.raises(misreport.InputError, match="unknown class 'z'"):
            played("push", label="z")


class TestSteer:
    @pytest.mark.parametrize("label", [0, 1])
    @pytest.mark.parametrize("segment", ["Mayor", "*ayo*", {"topic": "mayor"}])
    def test_it_gives_the_label_in_its_segment_and_nowhere_else(self, segment, label):
        scenario = posts(count=100, segments=["topic"])
        scenario["labelers"][0]["options"] = {"segment": segment, "label": label}
        (model := misreport.build_model(scenario)).step()
        answers, topics = scenario["profile"]["path"], scenario["learner"]["path"]["topic"]
        theirs = (answers["worker"] < 4) & (answers["item"].map(topics) == "mayor")
        assert model.reported.labels.tolist() == answers["label"].mask(theirs, label).tolist()


class TestRandom:
    def test_it_spreads_evenly_whatever_it_saw(self):
        model = played("random")
        shares = pd.crosstab(model.real.labels, model.reported.labels, normalize="index")
        assert shares.to_numpy() == pytest.approx(1 / 3, abs=0.1)


class TestCopy:
    @pytest.mark.parametrize("works", [True, False])
    def test_all_give_one_label_to_an_item(self, works):
        model = played("copy", works=works)
        assert (np.count_nonzero(model.reported.votes(), axis=1) == 1).all()
        assert (model.metrics["accuracy"] > 0.55) == works
        assert model.metrics["effort"] == works * 200 / len(model.real.labels)


class TestCollude:
    @pytest.mark.parametrize("lies", [0.0, 0.5, 1.0])
    def test_all_give_their_commonest_real_label_but_on_that_share_of_items(self, lies):
        model = played("collude", lies=lies)
        real, given = model.real.votes(), model.reported.votes()
        assert (np.count_nonzero(given, axis=1) == 1).all()
        is_clear = (real == real.max(axis=1, keepdims=True)).sum(axis=1) == 1
        steps = (given.argmax(axis=1) - real.argmax(axis=1))[is_clear] % 3
        assert steps.max() <= 1 and steps.mean() == pytest.approx(lies, abs=0.1)


class TestSleeper:
    @pytest.mark.parametrize("spots", [0.0, 0.5, 1.0])
    def test_it_behaves_only_on_the_known_items_that_it_spots(self, spots):
        model = played("sleeper", keys={"gold": 0.5}, spots=spots)
        real, kept = model.real, model.reported.labels == model.real.labels
        is_known = real.known[real.items] >= 0
        assert not kept[~is_known].any() and kept[is_known].mean() == pytest.approx(spots, abs=0.07)


class TestBestResponse:
    def test_alone_it_gains_under_dawid_skene_and_has_no_lie_under_majority(self):
        def utility(policy, mechanism):
            labelers = [{"policy": policy, "members": ["labeler 3"], "name": "it"}, {}]
            return misreport.run(crowd(labelers=labelers, mechanism=mechanism)).summary["groups"][
                "it"
            ]

        assert utility("best-response", "dawid-skene") > utility("truthful", "dawid-skene")
        assert played("best-response", keys={"mechanism": "majority"}).metrics["changed"] == 0


class TestQLearning:
    FLAT = {"rounds": 40, "mechanism": "majority", "payment": {"kind": "flat"}}  # noqa: RUF012

    @pytest.mark.parametrize("exploration", [0.0, 0.9])
    def test_it_stops_working_for_flat_pay_but_for_exploring(self, exploration):
        model = played("q-learning", keys=self.FLAT, exploration=exploration)
        efforts = model.datacollector.get_model_vars_dataframe()["effort"][5:]
        assert efforts.mean() == pytest.approx(exploration / 3, abs=0.07)

    @pytest.mark.parametrize(("rate", "notices"), [(0.0, False), (1.0, True)])
    def test_only_with_a_rate_does_it_notice_a_change(self, rate, notices):
        model = played("q-learning", keys=self.FLAT | {"rounds": 3}, rate=rate, exploration=0.0)
        policy = model.roster.policies[0]
        policy.values[:] = [5.0, 1.0, 1.0]  # as if work had once paid well
        for _ in range(2):
            model.step()
        assert model.metrics["effort"] == (not notices)
