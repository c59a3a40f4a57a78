//! Write a trueup adapter in Rust.
