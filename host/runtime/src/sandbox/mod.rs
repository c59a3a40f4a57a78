//! Runs adapters as WebAssembly components, each call in a fresh instance within [`limits`].
//!
//! A [`Program`] is a compiled component, and a [`Guest`] calls its exports in the engine's own
//! types. Nothing outside this module sees wasmtime or the generated bindings.

mod cache;
mod convert;
mod engines;
mod guest;
mod instance;
mod limits;
mod program;
mod wasi;

pub(crate) use guest::Guest;
pub(crate) use limits::COMPONENT_BYTES;
pub(crate) use program::Program;

mod bindings {
    wasmtime::component::bindgen!({
        path: "../../wit/v1",
        world: "adapter",
        imports: { default: async | trappable },
        exports: { default: async },
    });
}

use bindings::trueup::adapter::types as wit;
