# The comparison's learners as one sweep, with other goals. From the repository's root:
#   deixis sweep benchmarks/comparison/sweep.yaml --learner benchmarks.comparison.baselines:RMax ...
# and so on for each `module:Class` below. `deixis report` then plots it.
tasks: [{random: 20, conditions: 1}, {random: 20, conditions: 2}]
learners:
  - dyna-rules
  - {learner: dyna-rules, resets: random}
  - {learner: "benchmarks.comparison.baselines:RandomExploration", resets: none}
  - {learner: "benchmarks.comparison.baselines:DecisionTree", resets: none}
  - {learner: "benchmarks.comparison.baselines:RMax", resets: none, moves: 1448}
moves: 512
test_episodes: 40
