schedules: {sweep: "@every 10m"}
