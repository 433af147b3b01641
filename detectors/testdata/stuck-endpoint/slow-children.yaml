sources:
  azure: {subscriptions: [00000000-0000-4000-8000-000000000001], children_interval: 15m}
