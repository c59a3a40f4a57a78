//! `--record` and `--replay`.

mod commands;
mod differences;
mod scene;
mod secrets;
