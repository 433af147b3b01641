kubernetes:
  namespaced: true
  # A namespace's admin cannot grant these where their operators are not installed.
  kinds: {rollouts: false, helmreleases: false}
persistence: {existingClaim: findings}
