tag: "1.0"
# What the Service looks for in its pods' app label.
selects: api
