//! Internal to trueup: from a folder of Terraform files to desired values.
