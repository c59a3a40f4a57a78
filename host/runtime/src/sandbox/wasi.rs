//! An empty WASI, for components whose toolchain imports it whether they use it or not.
//!
//! It is made from the component's own import types and touches nothing outside the instance. Lists
//! are empty (variables, arguments, folders), clocks stand at zero, output is dropped, and whatever
//! can fail does (files, sockets, HTTP). Random bytes are there for hash maps, not for keys.

use std::sync::Arc;

use wasmtime::component::types::{ComponentFunc, ComponentItem, Type};
use wasmtime::component::{Component, Linker, Resource, ResourceAny, ResourceType, Val};
use wasmtime::{Result, StoreContextMut, bail, format_err};

use super::instance::State;

const MAX_RANDOM_BYTES: u64 = 1 << 16;
const WRITE_WINDOW: u64 = 1 << 16;

/// What every WASI handle refers to.
struct Nothing;

pub(super) fn add_empty(linker: &mut Linker<State>, component: &Component) -> Result<()> {
    let engine = component.engine();
    let shape = component.component_type();
    for (interface, import) in shape.imports(engine) {
        let (true, ComponentItem::ComponentInstance(items)) =
            (interface.starts_with("wasi:"), import.ty)
        else {
            continue;
        };
        let mut instance = linker.instance(interface)?;
        for (name, item) in items.exports(engine) {
            match item.ty {
                ComponentItem::Resource(_) => {
                    instance.resource(name, ResourceType::host::<Nothing>(), |_, _| Ok(()))?;
                }
                ComponentItem::ComponentFunc(_) => {
                    let function: Arc<str> = name.into();
                    instance.func_new_async(name, move |store, ty, arguments, results| {
                        Box::new(call(store, Arc::clone(&function), ty, arguments, results))
                    })?;
                }
                _ => {}
            }
        }
    }
    Ok(())
}

async fn call(
    mut store: StoreContextMut<'_, State>,
    function: Arc<str>,
    ty: ComponentFunc,
    arguments: &[Val],
    results: &mut [Val],
) -> Result<()> {
    store.data_mut().count_wasi_call()?;
    if function.starts_with("exit") {
        bail!("it called exit");
    }
    for (result, ty) in results.iter_mut().zip(ty.results()) {
        *result = answer(&mut store, &function, arguments, &ty)?;
    }
    // A handle that is still borrowed when the call returns is a trap.
    for argument in arguments {
        let values = match argument {
            Val::List(items) => items,
            single => std::slice::from_ref(single),
        };
        for value in values {
            if let Val::Resource(handle) = value {
                handle.resource_drop_async(&mut store).await?;
            }
        }
    }
    Ok(())
}

/// A few functions have to work, or a language's runtime would not start or could not print.
fn answer(
    store: &mut StoreContextMut<'_, State>,
    function: &str,
    arguments: &[Val],
    ty: &Type,
) -> Result<Val> {
    Ok(match (function, arguments) {
        ("get-random-bytes" | "get-insecure-random-bytes", [Val::U64(length)]) => {
            let bytes = 0..MAX_RANDOM_BYTES.min(*length);
            Val::List(bytes.map(|_| Val::U8(fastrand::u8(..))).collect())
        }
        ("poll", [Val::List(waits)]) => Val::List((0..).take(waits.len()).map(Val::U32).collect()),
        ("[method]pollable.ready", _) => Val::Bool(true),
        ("[method]output-stream.check-write", _) => {
            Val::Result(Ok(Some(Box::new(Val::U64(WRITE_WINDOW)))))
        }
        _ if function.starts_with("[method]output-stream.")
            && matches!(ty, Type::Result(result) if result.ok().is_none()) =>
        {
            Val::Result(Ok(None))
        }
        _ => empty(store, ty)?,
    })
}

fn empty(store: &mut StoreContextMut<'_, State>, ty: &Type) -> Result<Val> {
    let unavailable = || format_err!("it used a part of WASI that is not available");
    Ok(match ty {
        Type::Bool => Val::Bool(false),
        Type::U8 => Val::U8(0),
        Type::U16 => Val::U16(0),
        Type::U32 => Val::U32(0),
        Type::U64 => Val::U64(0),
        Type::String => Val::String(String::new()),
        Type::List(_) => Val::List(Vec::new()),
        Type::Option(_) => Val::Option(None),
        Type::Flags(_) => Val::Flags(Vec::new()),
        Type::Enum(cases) => Val::Enum(cases.names().next().ok_or_else(unavailable)?.to_owned()),
        Type::Result(result) => Val::Result(Err(payload(store, result.err())?)),
        Type::Variant(variant) => {
            let case = variant.cases().min_by_key(|case| case.ty.is_some());
            let case = case.ok_or_else(unavailable)?;
            Val::Variant(case.name.to_owned(), payload(store, case.ty)?)
        }
        Type::Tuple(tuple) => {
            let members = tuple.types().map(|ty| empty(store, &ty));
            Val::Tuple(members.collect::<Result<_>>()?)
        }
        Type::Record(record) => {
            let fields = (record.fields())
                .map(|field| Ok((field.name.to_owned(), empty(store, &field.ty)?)));
            Val::Record(fields.collect::<Result<_>>()?)
        }
        Type::Own(_) => {
            let handle = Resource::<Nothing>::new_own(0);
            Val::Resource(ResourceAny::try_from_resource(handle, store)?)
        }
        _ => return Err(unavailable()),
    })
}

fn payload(store: &mut StoreContextMut<'_, State>, ty: Option<Type>) -> Result<Option<Box<Val>>> {
    ty.map(|ty| empty(store, &ty).map(Box::new)).transpose()
}
