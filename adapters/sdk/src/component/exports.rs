use std::marker::PhantomData;

use super::bindings::exports::trueup::adapter::resources::Guest;
use super::bindings::trueup::adapter::types as wit;
use super::convert::{self, parse};
use super::imports::report_panics;
use crate::{
    Adapter, Context, Evidence, NodeGroup, Progress, ReadOptions, Resource, Result, Verdict,
};

pub trait Exported {
    fn adapter() -> &'static Adapter;

    fn evidence() -> Option<&'static Evidence> {
        None
    }
}

pub struct Component<A>(PhantomData<A>);

impl<A: Exported> Component<A> {
    fn context(subject: &wit::Subject) -> Result<Context> {
        report_panics();
        let settings = parse(&subject.settings)?;
        Ok(Context::hosted(A::adapter(), A::evidence(), settings))
    }

    fn open(subject: &wit::Subject) -> Result<(&'static dyn Resource, Context)> {
        let resource = A::adapter().resource(&subject.type_name)?;
        Ok((resource, Self::context(subject)?))
    }
}

impl<A: Exported> Guest for Component<A> {
    fn describe() -> String {
        report_panics();
        serde_json::to_string(&A::adapter().describe()).expect("a manifest has only string keys")
    }

    fn read(
        subject: wit::Subject,
        ids: Vec<String>,
        options: ReadOptions,
    ) -> Result<Vec<wit::Reading>> {
        let (resource, cx) = Self::open(&subject)?;
        let readings = resource.read(&cx, &ids, &options)?.into_iter();
        Ok((readings.map(|one| convert::reading(one, options.raw))).collect())
    }

    fn find(subject: wit::Subject, desired: String) -> Result<Vec<String>> {
        let (resource, cx) = Self::open(&subject)?;
        let desired = parse(&desired)?;
        if desired[trueup_contract::LIST_ALL] == true {
            return Ok(resource.list_all(&cx)?.into_entries());
        }
        match desired[trueup_contract::LIST_IN].as_str() {
            Some(parent) => resource.list(&cx, parent),
            None => resource.find(&cx, &desired),
        }
    }

    fn parse_id(subject: wit::Subject, source: wit::IdSource) -> Result<String> {
        let (resource, cx) = Self::open(&subject)?;
        resource.parse_id(&cx, &convert::id_source(source)?)
    }

    fn read_data(subject: wit::Subject, arguments: String) -> Result<String> {
        let cx = Self::context(&subject)?;
        let value = A::adapter().read_data(&cx, &subject.type_name, &parse(&arguments)?)?;
        Ok(value.to_string())
    }

    fn normalize(subject: wit::Subject, values: Vec<wit::Document>) -> Vec<Result<String>> {
        let count = values.len();
        let documents: Result<Vec<_>> = values.into_iter().map(convert::document).collect();
        match (Self::context(&subject), documents) {
            (Ok(cx), Ok(documents)) => A::adapter()
                .normalize(&cx, &subject.type_name, documents)
                .into_iter()
                .map(|value| Ok(value?.to_string()))
                .collect(),
            (Err(error), _) | (_, Err(error)) => vec![Err(error); count],
        }
    }

    fn upgrade(subject: wit::Subject, stored_version: u32, value: String) -> Result<String> {
        let (resource, cx) = Self::open(&subject)?;
        let upgraded = resource.upgrade(&cx, stored_version, parse(&value)?)?;
        Ok(upgraded.to_string())
    }

    fn check(subject: wit::Subject, change: wit::Change) -> Result<Verdict> {
        let (resource, cx) = Self::open(&subject)?;
        resource.check(&cx, &convert::change(change)?)
    }

    fn translate(subject: wit::Subject, change: wit::Change) -> Result<Vec<wit::Call>> {
        let (resource, cx) = Self::open(&subject)?;
        let calls = resource.translate(&cx, &convert::change(change)?)?;
        Ok(calls.into_iter().map(Into::into).collect())
    }

    fn follow(subject: wit::Subject, step: wit::Step) -> Result<Progress> {
        let (resource, cx) = Self::open(&subject)?;
        resource.follow(&cx, &convert::step(step)?)
    }

    fn locate_nodes(subject: wit::Subject, pool: wit::Object) -> Result<NodeGroup> {
        let (resource, cx) = Self::open(&subject)?;
        resource.locate_nodes(&cx, &convert::object(pool)?)
    }
}
