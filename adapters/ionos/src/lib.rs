//! The ionos adapter for trueup.
