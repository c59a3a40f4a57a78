//! Traffic of the real AKS, as the tests of Microsoft's CLI and service operator recorded it.

mod adapter;
mod simulator;
mod tapes;
