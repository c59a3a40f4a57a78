//! Internal to trueup.
