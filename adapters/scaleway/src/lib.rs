//! The scaleway adapter for trueup.
