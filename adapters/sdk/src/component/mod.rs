//! The WebAssembly side, which [`export!`](crate::export) expands to. Not for direct use.

mod convert;
mod exports;
mod imports;

pub use exports::{Component, Exported};
pub(crate) use imports::{fetch, log};

#[allow(unsafe_code, reason = "generated bindings")]
pub mod bindings {
    wit_bindgen::generate!({
        path: "wit",
        world: "adapter",
        additional_derives: [PartialEq],
        pub_export_macro: true,
        export_macro_name: "export_component",
    });
}

/// Makes a static [`Adapter`](crate::Adapter) the crate's WebAssembly component. In a native
/// build it does nothing. A static [`Evidence`](crate::Evidence) may follow the adapter.
#[macro_export]
macro_rules! export {
    ($adapter:path $(, $evidence:path)?) => {
        #[cfg(target_arch = "wasm32")]
        #[allow(unsafe_code)]
        const _: () = {
            struct This;

            impl $crate::component::Exported for This {
                fn adapter() -> &'static $crate::Adapter {
                    &$adapter
                }

                $(fn evidence() -> Option<&'static $crate::Evidence> {
                    Some(&$evidence)
                })?
            }

            type Component = $crate::component::Component<This>;
            $crate::component::bindings::export_component!(
                Component with_types_in $crate::component::bindings
            );
        };
    };
}
