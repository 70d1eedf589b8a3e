# The whole comparison. `python -m benchmarks comparison` runs it, and sums it up.
tasks:
  - {random: 20, conditions: 1, seed: 2000}
  - {random: 20, conditions: 2, seed: 2000}
learners:
  - dyna-rules
  - {learner: "benchmarks.comparison.baselines:RandomExploration", resets: none}
  - {learner: dyna-rules, resets: random}
  - {learner: "benchmarks.comparison.baselines:DecisionTree", resets: none}
  - {learner: "benchmarks.comparison.baselines:RMax", resets: none, moves: 1024}
  # A budget of arm moves leaves its resets uncounted, in its favour.
  - {learner: "benchmarks.comparison.ppo:MaskablePPO", resets: random, arm_moves: 4096}
  - {learner: dyna-rules, teacher: scripted}
  - {learner: "benchmarks.comparison.baselines:RandomQuestions", teacher: scripted}
moves: 256
test_at: [2, 4, 6, 8, 11, 16, 23, 32, 45, 64, 91, 128, 181, 256, 362, 512, 724, 1024, 1448, 2048, 2896]
test_episodes: 40
keep_policies: false
