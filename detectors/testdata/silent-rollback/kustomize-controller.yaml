graces: {stalled: 70s}
