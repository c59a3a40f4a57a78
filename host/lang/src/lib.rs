//! Internal to trueup: Terraform's expression language.
