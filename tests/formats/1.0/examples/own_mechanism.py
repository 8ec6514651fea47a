"""A mechanism of your own. Run this file, or pass it to any command with --plugin."""

import numpy as np

import misreport


class Plurality(misreport.Mechanism):
    """The concept that the greatest weight of labelers likes best."""

    name = "plurality"

    def decide(self, poll: misreport.Poll) -> misreport.Lottery:
        favourites, liked = np.unique(poll.favourites, axis=0, return_inverse=True)
        support = np.bincount(liked.ravel(), poll.weights)
        return misreport.Lottery.certain(favourites[support.argmax()])


if __name__ == "__main__":
    audit = misreport.audit("kemeny-committee", replications=1)
    print("plurality is", audit.summary["mechanisms"]["plurality"]["verdict"])
