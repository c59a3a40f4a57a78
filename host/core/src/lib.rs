//! Internal to trueup: values, diff, plan and read-back comparison.
