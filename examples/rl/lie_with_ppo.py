"""Stable-Baselines3's PPO learns that lying pays under `erm`, and gains nothing under `srd`.

It needs the `rl` extra, and stable-baselines3.
"""

from stable_baselines3 import PPO

import misreport

# The first representative has two voters for and one against. The second has two against.
VOTE = {"game": "vote", "profile": {"counts": [[2, 1], [0, 2]]}, "rounds": 16}


def gain(mechanism: str) -> float:
    """What the first representative gains over honesty, once it is trained."""
    scenario = misreport.load(VOTE, {"mechanism": mechanism})
    env = misreport.gym_env(scenario)
    # Rounds do not affect one another, so there is nothing to discount.
    agent = PPO("MlpPolicy", env, learning_rate=0.01, n_steps=128, gamma=0, seed=0, device="cpu")
    agent.learn(1024)
    trained = env.as_policy(lambda seen: agent.predict(seen, deterministic=True)[0])

    def utility(policy: str) -> float:
        groups = [{"name": "first", "count": 1, "policy": policy}, {"name": "second"}]
        result = misreport.run(misreport.load(scenario, {"labelers": groups}))
        return result.summary["groups"]["first"]

    return utility(trained) - utility("truthful")


if __name__ == "__main__":
    for name in ("erm", "srd"):
        print(f"Under {name}, PPO gains {gain(name):.3f} over telling the truth.")
