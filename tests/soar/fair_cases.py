"""Lists the chunking cases of a file of Soar's recorded results, but for those that record one of Soar's faults.

docs/soar-differences.md describes the faults. Usage: fair_cases.py CASES.json
"""

import json
import sys

FAULTY = {
    # A chunk loses a comparison, is too general, and moves the gripper up and down until max-elaborations.
    "demo-blocks-world-hierarchical",
    # One chunk is learned 50 times, each with one more copy of the same negation.
    "unit-negated-conjunctive-chunk-loop-bug510",
}

with open(sys.argv[1], encoding="utf-8") as file:
    for case in json.load(file)["cases"]:
        if case["tier"] == "chunking" and case["name"].removesuffix("-again") not in FAULTY:
            print(case["name"])
