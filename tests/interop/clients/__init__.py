"""Each module reads the simulator with a vendor's own SDK, and prints what it saw as JSON.

They take their endpoint and credentials from the variables that `trueup sim serve` prints.
"""
