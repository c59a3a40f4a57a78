//! Internal to trueup: the vendors' APIs on loopback.
