"""The statistics of a bandit's arms. `strategies.bandit` has the policy."""
