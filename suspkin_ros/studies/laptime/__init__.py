"""`suspkin laptime`: the lap at the car's own limit, and its change with the car's keys."""
