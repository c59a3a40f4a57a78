//! The google adapter for trueup.
