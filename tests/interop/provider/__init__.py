"""A Terraform provider that stands in for those of Scaleway, OVHcloud and IONOS, on the simulator.

It speaks plugin protocol 6 with `legacy_type_system` off, so Terraform holds it to its plans. It
has a few of each vendor's types and attributes, and the bug that was reported against that
vendor's provider. It shares no code with them.
"""
