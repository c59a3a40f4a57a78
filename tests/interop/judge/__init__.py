"""A vendor's real Terraform provider judges what `trueup verify` makes of omitted attributes."""
