"""A concept class of your own. Run this file, or pass it to any command with --plugin."""

import numpy as np

import misreport


class Discs(misreport.Pool):
    """Yes within some distance of the origin."""

    name = "discs"

    def labelings(self) -> dict[str, np.ndarray]:
        distances = np.hypot(self.items.features["x"], self.items.features["y"])
        return {f"yes within {radius:.6g}": distances <= radius for radius in np.unique(distances)}


if __name__ == "__main__":
    profile = {"generator": "plane"}
    print(misreport.solve({"game": "labeling", "profile": profile, "concepts": {"kind": "discs"}}))
