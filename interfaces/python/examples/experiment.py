"""Drives a guard, solves Taxi, and finds how far a tank should look. Needs `pip install gymnasium`."""

import statistics

import gymnasium
import tercel
from tercel.gym import TaxiAdapter, run

guard = tercel.Agent("guard")
thief = {"name": "thief", "distance": 9, "entering": True}
for command in guard.step({"clock": 0, "health": 100, "alarm-ringing": True, "intruder": thief}):
    print(command.name, command.parameters)
print(guard.why("engage")[0])

taxi = gymnasium.make("Taxi")
episodes = run(taxi, "taxi", TaxiAdapter(taxi), episodes=100)
delivered, reward = sum(it.terminated for it in episodes), statistics.fmean(it.reward for it in episodes)
print(f"\nTaxi: {delivered} of {len(episodes)} delivered, with a mean reward of {reward:.2f}\n")

print(tercel.sweep("tanks", ["tank"], grid={"lookout": [1, 7]}, seeds=5, ticks=200))
