tag: "1.0"
# What the Service looks for in its pods' app label.
selects: api
# When a Job runs as a hook, such as pre-upgrade. Without it there is none.
hook: ""
hookTag: "1.0"
