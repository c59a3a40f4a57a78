//! Recordings of the vendors' real APIs, against the adapters and against the simulator.

mod eks;
mod gke;
mod scaleway;
