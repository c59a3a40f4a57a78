//! Scaleway's own recordings of its real API, against the adapter and against the simulator.

mod adapter;
mod cassette;
mod simulator;
