use serde_json::Value;
use trueup_contract::{DataSchema, Manifest, ResourceSchema};

use crate::table::describing;
use crate::{
    Call, Change, Context, Document, Error, IdSource, Listing, NodeGroup, Object, Progress,
    ReadOptions, Reading, Refusal, Response, Result, Step, Table, Verdict,
};

/// All of one vendor. Make it a `pub static` and pass it to [`export!`](crate::export).
pub struct Adapter {
    /// The manifest, apart from its format, resources and data sources.
    pub provider: fn() -> Manifest,
    pub resources: &'static [&'static dyn Resource],
    pub data_sources: &'static [DataSource],
    /// Reads one of the vendor's error replies, which may not be JSON.
    pub refusal: fn(&Response) -> Refusal,
}

/// One resource type. Each call runs in a fresh instance, so nothing can be kept between calls.
pub trait Resource: Sync {
    fn name(&self) -> &'static str;

    fn table(&self) -> Table;

    /// Its schema, apart from the fields, which come from the table.
    fn schema(&self) -> ResourceSchema;

    /// One reading for each id, in order. There may be thousands.
    fn read(&self, cx: &Context, ids: &[String], options: &ReadOptions) -> Result<Vec<Reading>>;

    /// The ids of the objects that already have this value's identity.
    fn find(&self, cx: &Context, desired: &Value) -> Result<Vec<String>>;

    /// For a type whose schema is `listable`: the ids of the objects in this parent, without those
    /// that the vendor makes and removes by itself.
    fn list(&self, _cx: &Context, _parent: &str) -> Result<Vec<String>> {
        Err(Error::internal(format!("{} cannot be listed", self.name())))
    }

    /// For a type that has a `discovery` and no parent: every object that the credentials can see
    /// under the provider's settings, from all pages.
    fn list_all(&self, _cx: &Context) -> Result<Listing> {
        Err(Error::internal(format!("{} cannot be listed", self.name())))
    }

    fn parse_id(&self, cx: &Context, source: &IdSource) -> Result<String>;

    /// Canonical spelling that needs settings, a read or another field. The rows' own has already
    /// been applied. Unknown parts must stay `null`.
    fn normalize(&self, _cx: &Context, _document: &mut Document) -> Result<()> {
        Ok(())
    }

    /// A value that was stored under an older schema version, in today's shape.
    fn upgrade(&self, _cx: &Context, _stored_version: u32, value: Value) -> Result<Value> {
        Ok(value)
    }

    /// Rules that span fields, and the vendor's catalogue. Values may be unknown.
    fn check(&self, _cx: &Context, _change: &Change) -> Result<Verdict> {
        Ok(Verdict::pass())
    }

    /// The calls that make the change, in order. The host sends the first and asks again.
    fn translate(&self, cx: &Context, change: &Change) -> Result<Vec<Call>>;

    /// What a call's reply, or a poll, says about its progress.
    fn follow(&self, cx: &Context, step: &Step) -> Result<Progress>;

    /// For a node pool: how the host reaches its nodes, to drain them.
    fn locate_nodes(&self, _cx: &Context, _pool: &Object) -> Result<NodeGroup> {
        Err(Error::internal(format!("{} has no nodes", self.name())))
    }
}

pub struct DataSource {
    pub name: &'static str,
    pub doc: &'static str,
    pub aliases: &'static [&'static str],
    pub table: fn() -> Table,
    /// Its fields, given its arguments.
    pub read: fn(&Context, &Value) -> Result<Value>,
}

impl Adapter {
    /// The whole manifest.
    pub fn describe(&self) -> Manifest {
        describing(|| {
            let mut manifest = (self.provider)();
            for resource in self.resources {
                let mut schema = resource.schema();
                schema.fields = resource.table().into_fields();
                manifest
                    .resources
                    .insert(resource.name().into(), schema.into());
            }
            for source in self.data_sources {
                let schema = DataSchema {
                    doc: source.doc.into(),
                    aliases: source.aliases.iter().map(|&name| name.into()).collect(),
                    fields: (source.table)().into_fields(),
                };
                manifest
                    .data_sources
                    .insert(source.name.into(), schema.into());
            }
            manifest.format = manifest.least_format();
            manifest
        })
    }

    /// For a test: the fields that claim to change in place but name no call that would do it.
    pub fn audit(&self) -> Vec<String> {
        let mut problems = Vec::new();
        for resource in self.resources {
            let paths = resource.table().without_call().into_iter();
            problems.extend(paths.map(|path| format!("{}.{path}", resource.name())));
        }
        problems
    }

    pub fn resource(&self, name: &str) -> Result<&'static dyn Resource> {
        let found = self.resources.iter().find(|one| one.name() == name);
        found.copied().ok_or_else(|| unknown_type(name))
    }

    pub fn read_data(&self, cx: &Context, name: &str, arguments: &Value) -> Result<Value> {
        let found = self.data_sources.iter().find(|source| source.name == name);
        (found.ok_or_else(|| unknown_type(name))?.read)(cx, arguments)
    }

    /// Each value in canonical spelling: the rows' own, then the resource's.
    pub fn normalize(&self, cx: &Context, name: &str, values: Vec<Document>) -> Vec<Result<Value>> {
        let resource = self.resource(name).map(|one| (one, one.table()));
        let normalize = |mut document: Document| {
            let (resource, table) = resource.as_ref().map_err(Error::clone)?;
            table.respell(&mut document.value);
            resource.normalize(cx, &mut document)?;
            Ok(document.value)
        };
        values.into_iter().map(normalize).collect()
    }
}

fn unknown_type(name: &str) -> Error {
    Error::internal(format!("this adapter has no type {name}"))
}
