//! An adapter's exports, in the engine's types. The WIT package documents each one.

use std::sync::Arc;

use serde_json::Value as Json;
use trueup_core::schema::Fields;
use trueup_core::{Call, Change, Observed, Progress, Request, Response, Value, Verdict};

use super::convert::{self, Customs, json};
use super::instance::{self, Instance};
use super::{Program, wit};
use crate::adapters::{AdapterError, IdSource, NodeGroup};
use crate::gateway::Reader;

type Answer<T> = Result<T, AdapterError>;

impl Program {
    pub(crate) async fn describe(self: &Arc<Self>) -> Answer<String> {
        let call = |Instance { exports, store }| async move { exports.call_describe(store).await };
        instance::run(self, None, "describe", 0, call).await
    }
}

/// One call about one type, for one provider configuration.
pub(crate) struct Guest<'a> {
    pub(crate) program: &'a Arc<Program>,
    pub(crate) reader: Reader,
    pub(crate) type_name: &'a str,
    pub(crate) fields: &'a Fields,
    pub(crate) settings: &'a str,
}

impl Guest<'_> {
    pub(crate) async fn read(
        self,
        ids: Vec<String>,
        wanted: &[String],
        raw: bool,
    ) -> Answer<Vec<Answer<Option<Observed>>>> {
        let (count, wanted) = (ids.len(), wanted.to_vec());
        let options = wit::ReadOptions { wanted, raw };
        let call = |Instance { exports, store }, subject| async move {
            exports.call_read(store, &subject, &ids, &options).await
        };
        self.run("read", count, call, move |customs, readings| {
            let readings = one_each(customs, readings, count)?;
            Ok(readings.map(|reading| customs.reading(reading)).collect())
        })
        .await
    }

    pub(crate) async fn find(self, desired: &Value) -> Answer<Vec<String>> {
        let desired = json(desired);
        let call = |Instance { exports, store }, subject| async move {
            exports.call_find(store, &subject, &desired).await
        };
        self.run("find", 1, call, Customs::ids).await
    }

    pub(crate) async fn parse_id(self, source: IdSource) -> Answer<String> {
        let source = source.into();
        let call = |Instance { exports, store }, subject| async move {
            exports.call_parse_id(store, &subject, &source).await
        };
        self.run("parse-id", 1, call, Customs::id).await
    }

    pub(crate) async fn read_data(self, arguments: &Value) -> Answer<Value> {
        let arguments = json(arguments);
        let call = |Instance { exports, store }, subject| async move {
            exports.call_read_data(store, &subject, &arguments).await
        };
        self.run("read-data", 1, call, value).await
    }

    /// Each result keeps its `null`s, which only the input can give a meaning.
    pub(crate) async fn normalize(self, values: &[&Value]) -> Answer<Vec<Answer<Json>>> {
        let count = values.len();
        let documents: Vec<_> = (values.iter())
            .map(|value| convert::document(self.fields, value))
            .collect();
        let call = |Instance { exports, store }, subject| async move {
            let results = exports.call_normalize(store, &subject, &documents).await;
            results.map(Ok)
        };
        self.run("normalize", count, call, move |customs, results| {
            let parse = |result: Result<String, _>| {
                customs.parse(&result.map_err(|error| customs.error(error))?)
            };
            Ok(one_each(customs, results, count)?.map(parse).collect())
        })
        .await
    }

    pub(crate) async fn upgrade(self, version: u32, stored: &Value) -> Answer<Value> {
        let stored = json(stored);
        let call = move |Instance { exports, store }, subject| async move {
            (exports.call_upgrade(store, &subject, version, &stored)).await
        };
        self.run("upgrade", 1, call, value).await
    }

    pub(crate) async fn check(self, change: Change<'_>) -> Answer<Verdict> {
        let change = convert::change(self.fields, change);
        let call = |Instance { exports, store }, subject| async move {
            exports.call_check(store, &subject, &change).await
        };
        self.run("check", 1, call, Customs::verdict).await
    }

    pub(crate) async fn translate(self, change: Change<'_>) -> Answer<Vec<Call>> {
        let change = convert::change(self.fields, change);
        let call = |Instance { exports, store }, subject| async move {
            exports.call_translate(store, &subject, &change).await
        };
        self.run("translate", 1, call, Customs::calls).await
    }

    pub(crate) async fn replied(
        self,
        id: Option<&str>,
        request: &Request,
        response: &Response,
    ) -> Answer<Progress> {
        let exchange = wit::Exchange {
            id: id.map(str::to_owned),
            request: request.clone().into(),
            response: response.clone().into(),
        };
        self.follow(wit::Step::Replied(exchange)).await
    }

    pub(crate) async fn resumed(self, continuation: &str) -> Answer<Progress> {
        (self.follow(wit::Step::Resumed(continuation.to_owned()))).await
    }

    async fn follow(self, step: wit::Step) -> Answer<Progress> {
        let call = |Instance { exports, store }, subject| async move {
            exports.call_follow(store, &subject, &step).await
        };
        self.run("follow", 1, call, Customs::progress).await
    }

    pub(crate) async fn locate_nodes(self, pool: &Observed) -> Answer<NodeGroup> {
        let pool = pool.into();
        let call = |Instance { exports, store }, subject| async move {
            exports.call_locate_nodes(store, &subject, &pool).await
        };
        self.run("locate-nodes", 1, call, Customs::node_group).await
    }

    /// The output is parsed on the worker thread too, so that the caller's stays free.
    async fn run<Output, T, Running>(
        self,
        export: &str,
        objects: usize,
        call: impl FnOnce(Instance, wit::Subject) -> Running + Send + 'static,
        check: impl FnOnce(&Customs, Output) -> Answer<T> + Send + 'static,
    ) -> Answer<T>
    where
        T: Send + 'static,
        Running: Future<Output = wasmtime::Result<Result<Output, wit::Error>>> + Send,
    {
        let customs = Customs(Arc::clone(self.program));
        let subject = wit::Subject {
            type_name: self.type_name.to_owned(),
            settings: self.settings.to_owned(),
        };
        let checked = |instance| async move {
            let output = call(instance, subject).await?;
            let output = output.map_err(|error| customs.error(error));
            Ok(output.and_then(|output| check(&customs, output)))
        };
        instance::run(self.program, Some(self.reader), export, objects, checked).await?
    }
}

fn value(customs: &Customs, json: String) -> Answer<Value> {
    customs.parse(&json)
}

fn one_each<T>(customs: &Customs, results: Vec<T>, count: usize) -> Answer<std::vec::IntoIter<T>> {
    match results.len() {
        got if got == count => Ok(results.into_iter()),
        got => Err(customs.malformed(&format!("{got} results for {count} objects"))),
    }
}
