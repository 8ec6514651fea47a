"""Borrowers learn by REINFORCE what to tell a bank, and an audit says how near to best that is.

It needs the `rl` and `torch` extras.
"""

import torch

import misreport

SCENARIO = misreport.load("loan-sizes", {"learners.policy": "credulous"}, rounds=60)


def train() -> str:
    """All borrowers share one table of preferences, by type and message."""
    torch.manual_seed(0)
    env = misreport.parallel_env(SCENARIO)
    first = env.possible_agents[0]
    shape = env.observation_space(first).n, env.action_space(first).n
    preferences = torch.zeros(shape, requires_grad=True)
    optimiser = torch.optim.Adam([preferences], lr=0.1)
    seen, _ = env.reset(seed=0)
    while env.agents:
        choice = torch.distributions.Categorical(logits=preferences[list(map(int, seen.values()))])
        messages = choice.sample()
        seen, rewards, *_ = env.step(dict(zip(seen, messages.tolist(), strict=True)))
        utilities = torch.tensor(list(rewards.values()))
        optimiser.zero_grad()
        (-choice.log_prob(messages) * (utilities - utilities.mean())).mean().backward()
        optimiser.step()
    return env.as_policy(lambda own: int(preferences[own].argmax()))


if __name__ == "__main__":
    trained = misreport.load(SCENARIO, {"users.policy": train()}, rounds=5)
    print(misreport.run(trained), misreport.audit(trained), sep="\n")
