//! Settings, credentials and the gateway together, against servers on loopback. Tests that need a
//! component are stories.

mod google;
mod harness;
mod schemes;
mod settings;
mod transport;
