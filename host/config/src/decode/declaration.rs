//! What the files say about one resource, data source or provider.

use std::sync::{Arc, LazyLock};

use trueup_core::desired::Trigger;
use trueup_core::schema::{Field, Fields, Kind};
use trueup_core::{Diagnostic, Diagnostics, FieldPath, Location, Target, Timeouts, Value};

use super::decoder::{Decoder, Subject};
use crate::eval::Context;
use crate::source::Body;

#[derive(Clone, Debug)]
pub struct Declaration {
    /// An object of only what is written, in the schema's names and kinds. Nulls and values that
    /// mean unset are dropped, and no default is filled in.
    pub value: Value,
    /// Dotted paths of the fields that hold anything sensitive. They end at the first list or map.
    pub sensitive: Vec<String>,
    /// What is set and is neither a field nor a misspelling of one, by dotted path.
    pub unsupported: Vec<(String, Diagnostic)>,
    pub ignore_all: bool,
    pub ignore_changes: Vec<FieldPath>,
    pub timeouts: Timeouts,
    /// Resources whose every update or replacement replaces this one.
    pub replace_triggered_by: Vec<Target>,
    /// Resources that do so only when the field at this dotted path changes.
    pub replace_triggered_by_fields: Vec<(Target, String)>,
    /// The values of the `terraform_data` among those.
    pub value_triggers: Vec<Trigger>,
    header: Location,
    body: Arc<Body>,
}

impl Declaration {
    pub(crate) fn empty(header: Location) -> Self {
        Self {
            value: Value::empty_object(),
            sensitive: Vec::new(),
            unsupported: Vec::new(),
            ignore_all: false,
            ignore_changes: Vec::new(),
            timeouts: Timeouts::default(),
            replace_triggered_by: Vec::new(),
            replace_triggered_by_fields: Vec::new(),
            value_triggers: Vec::new(),
            header,
            body: Arc::default(),
        }
    }

    /// The written line that is nearest to a dotted path.
    pub fn location(&self, path: &str) -> Location {
        let (mut body, mut nearest) = (&*self.body, &self.header);
        for name in path
            .split('.')
            .map(|step| step.split('[').next().unwrap_or(step))
        {
            if let Some(attribute) = body.attributes.iter().find(|one| one.name == name) {
                return attribute.location.clone();
            }
            let Some(section) = body.sections.iter().find(|one| one.field_name() == name) else {
                break;
            };
            let content = section
                .body
                .sections
                .first()
                .filter(|_| section.kind == "dynamic");
            (body, nearest) = (&content.unwrap_or(section).body, &section.location);
        }
        nearest.clone()
    }

    fn take_timeouts(&mut self, problems: &mut Diagnostics) {
        let mut duration = |name: &str| {
            let path = format!("timeouts.{name}");
            let text = self.value.at(&path)?.as_str()?;
            let parsed = humantime::parse_duration(text).ok();
            if parsed.is_none() {
                let error = Diagnostic::error(format!("`{path}` is not a duration"))
                    .at(self.location(&path));
                problems.push(error.help("write one such as \"45m\" or \"1h30m\""));
            }
            parsed
        };
        let default = duration("default");
        let [create, update, delete] =
            ["create", "update", "delete"].map(|name| duration(name).or(default));
        self.timeouts = Timeouts {
            create,
            update,
            delete,
        };
        self.value.put("timeouts", None);
        self.sensitive.retain(|path| !path.starts_with("timeouts"));
    }
}

/// The `timeouts` block, which every resource takes without its schema saying so.
pub(crate) fn timeouts_field() -> &'static Field {
    static FIELD: LazyLock<Field> = LazyLock::new(|| {
        let duration = |name: &str| Field {
            name: name.into(),
            unset: vec!["".into()],
            ..Field::default()
        };
        let members = ["create", "update", "delete", "read", "default"]
            .map(duration)
            .to_vec();
        Field {
            name: "timeouts".into(),
            kind: Kind::Object(members.into()),
            block: true,
            ..Field::default()
        }
    });
    &FIELD
}

pub(crate) fn declaration<'e>(
    context: &Context<'e, '_>,
    subject: &Subject,
    body: &'e Arc<Body>,
    fields: &Fields,
) -> Result<Declaration, Diagnostics> {
    let mut decoder = Decoder::new(subject, context.texts());
    decoder.is_trial = context.is_trial();
    let value = Value::Object(decoder.body(context, body, fields, subject.location));
    let mut problems = decoder.problems;
    let mut declaration = Declaration {
        value,
        sensitive: decoder.sensitive.into_iter().collect(),
        unsupported: decoder.unsupported,
        body: body.clone(),
        ..Declaration::empty(subject.location.clone())
    };
    // Masking is not enough here: an ordinary field may be copied into a request's path or an error.
    if context.is_untrusted() {
        for path in &decoder.exposed {
            let message = format!(
                "{}: under a policy, `{path}` cannot take a sensitive value",
                subject.instance
            );
            let error = Diagnostic::error(message).at(declaration.location(path));
            problems.push(error.help("if it is no secret, pass it with -var, not TF_VAR_"));
        }
    }
    if subject.is_resource
        && fields.get("timeouts").is_none()
        && declaration.value.at("timeouts").is_some()
    {
        declaration.take_timeouts(&mut problems);
    }
    if !problems.has_errors() {
        return Ok(declaration);
    }
    // The user is about to edit this block, and should hear of these in the same run.
    problems.0.extend(
        declaration
            .unsupported
            .into_iter()
            .map(|(_, problem)| problem),
    );
    Err(crate::config::in_reading_order(problems))
}
