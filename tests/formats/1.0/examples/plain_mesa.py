"""Driving a model with plain Mesa calls."""

import mesa

import misreport

model = misreport.build_model("crawford-sobel", seed=1)
users = model.agents.select(lambda agent: agent.group == "users")
collector = mesa.DataCollector(
    model_reporters={"information": lambda model: model.metrics["information"]},
    agent_reporters={"utility": "utility"},
)

for number in range(1, 21):
    if number == 11:
        # Half the users give up on saying anything.
        users.select(at_most=0.5).set("policy", "babble")
    model.step()
    collector.collect(model)

information = collector.get_model_vars_dataframe()["information"]
print(f"Information falls from {information[:10].mean():.0%} to {information[10:].mean():.0%}.")
model.close()
