"""The car: its parameters, its dynamics and the suspension's effect on them."""
