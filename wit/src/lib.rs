//! The contract between trueup and its adapters: the WIT package and the manifest format.
