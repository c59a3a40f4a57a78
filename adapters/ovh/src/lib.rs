//! The ovh adapter for trueup.
