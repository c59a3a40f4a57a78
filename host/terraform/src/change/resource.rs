//! A type that both the provider and its adapter know.

use std::rc::Rc;
use std::sync::Arc;

use trueup_core::schema::{ChangeEffect, Field, ResourceSchema};
use trueup_core::terraform::in_schema_shape;
use trueup_core::{ResourceType, Value, holds};
use trueup_runtime::adapters::IdSource;

use crate::connection::Connection;
use crate::notes::Reason;
use crate::protocol::{Block, Dynamic};

#[derive(Clone)]
pub(crate) struct Resource {
    pub connection: Rc<Connection>,
    /// As the files spell it.
    pub type_name: String,
    pub schema: Arc<ResourceSchema>,
    /// The provider's own schema.
    pub block: Rc<Block>,
}

impl Resource {
    pub(crate) fn kind(&self) -> Result<Rc<ResourceType>, Reason> {
        Ok(self.connection.access()?.kind(&self.type_name)?)
    }

    pub(crate) fn name_field(&self) -> &str {
        self.schema.naming.as_ref().map_or("name", |it| &it.field)
    }

    /// The fields that say what an object is called and where it is.
    pub(crate) fn placing_fields(&self) -> impl Iterator<Item = &Field> {
        let places = |it: &&Field| {
            (it.setting.is_some() && it.effect == ChangeEffect::Replaces)
                || self.schema.identity.contains(&it.name)
        };
        self.schema.fields.iter().filter(places)
    }

    fn key_fields(&self) -> impl Iterator<Item = &str> {
        self.placing_fields().map(|it| &*it.name).chain(["id"])
    }

    /// Tells the objects of one account apart, since an id alone may be only a name.
    pub(crate) fn key(&self, attributes: &Value) -> String {
        let texts = self.key_fields().map(|it| {
            attributes
                .at(it)
                .and_then(Value::as_str)
                .unwrap_or_default()
        });
        format!("{} {:?}", self.type_name, Vec::from_iter(texts))
    }

    /// Whether only the adapter's id says which account an object is in.
    pub(crate) fn has_accounts(&self) -> bool {
        self.connection
            .stand_in
            .adapter
            .manifest()
            .account
            .is_some()
    }

    /// Whether an object in the state is in another account than one that exists or is wanted. The tool does not
    /// say which provider configuration has which, but the adapter's id may take the account from an attribute.
    /// So it is asked whether their ids would differ even if they had the same key.
    pub(crate) async fn are_in_different_accounts(&self, one: &Value, other: &Value) -> bool {
        if !self.has_accounts() {
            return false;
        }
        let mut twin = other.known_part();
        for name in self.key_fields() {
            twin.put(name, one.at(name).cloned());
        }
        twin != *one
            && matches!(
                (self.id_of(one).await, self.id_of(&twin).await),
                (Ok(one), Ok(twin)) if one != twin
            )
    }

    /// Whether an object that is `wanted` could not exist beside the one that is `held`.
    pub(crate) fn is_namesake(&self, wanted: &Value, held: &Value) -> bool {
        let name = wanted.at(self.name_field());
        self.schema.unique
            && name.is_some()
            && name == held.at(self.name_field())
            && self.is_beside(wanted, held)
    }

    /// Whether they are in the same cluster or location, as far as `wanted` says.
    pub(crate) fn is_beside(&self, wanted: &Value, held: &Value) -> bool {
        let agrees = |field: &Field| {
            let wanted = wanted.at(&field.name);
            wanted.is_none_or(|it| holds(field, it, held.at(&field.name)))
        };
        self.placing_fields()
            .filter(|it| it.name != self.name_field())
            .all(agrees)
    }

    pub(crate) fn shaped(&self, value: &Dynamic) -> Value {
        in_schema_shape(&self.schema.fields, &value.attributes())
    }

    /// The adapter's id for an object in the state.
    pub(crate) async fn id_of(&self, attributes: &Value) -> Result<String, Reason> {
        let (access, kind) = (self.connection.access()?, self.kind()?);
        let source = IdSource::Terraform(attributes.to_json().to_string());
        let id = access.provider().parse_id(&kind.name, source).await;
        id.map_err(Reason::because)
    }

    /// In the adapter's spelling. It fails if the adapter objects to any of them.
    pub(crate) async fn canonical<const N: usize>(
        &self,
        kind: &ResourceType,
        values: [&Value; N],
    ) -> Result<[Value; N], trueup_engine::AdapterError> {
        let unconfigured = |Reason(why)| trueup_engine::AdapterError::Internal(why);
        let access = self.connection.access().map_err(unconfigured)?;
        let answers = access.provider().normalize(&kind.name, &values).await?;
        let values = answers.into_iter().collect::<Result<Vec<_>, _>>()?;
        let miscounted =
            |_| trueup_engine::AdapterError::malformed(&kind.adapter, "too few values");
        values.try_into().map_err(miscounted)
    }
}
