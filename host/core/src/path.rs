//! A place inside a resource's value, down to a map key or a list element.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Step {
    Field(String),
    Key(String),
    Index(usize),
}

/// Printed as users write it, less the `[0]` after a single block: `node_config.labels["team"]`.
///
/// Changes are always to a whole field, which a plain dotted string names. This type is for what
/// can point further in, such as `ignore_changes`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FieldPath(pub Vec<Step>);

impl FieldPath {
    pub fn dotted(path: &str) -> Self {
        Self(
            path.split('.')
                .map(|name| Step::Field(name.to_owned()))
                .collect(),
        )
    }

    pub fn join(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    /// The leading field names, dotted, and the steps after them.
    pub fn split_field(&self) -> (String, &[Step]) {
        let names: Vec<&str> = self
            .0
            .iter()
            .map_while(|step| match step {
                Step::Field(name) => Some(name.as_str()),
                Step::Key(_) | Step::Index(_) => None,
            })
            .collect();
        (names.join("."), &self.0[names.len()..])
    }
}

/// Takes `a.b`, `a[0].b` and `a.labels["key"]`. An index before a name is a single block's, and is dropped.
impl std::str::FromStr for FieldPath {
    type Err = crate::AddressError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let segments =
            crate::address::segments(text).ok_or_else(|| crate::AddressError(text.to_owned()))?;
        let last = segments.len() - 1;
        let steps = segments
            .into_iter()
            .enumerate()
            .flat_map(|(position, (name, key))| {
                let key = match key {
                    Some(crate::InstanceKey::Name(key)) => Some(Step::Key(key)),
                    Some(crate::InstanceKey::Index(index)) if position == last => {
                        usize::try_from(index).ok().map(Step::Index)
                    }
                    _ => None,
                };
                [Step::Field(name)].into_iter().chain(key)
            });
        Ok(Self(steps.collect()))
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Field(name) if position == 0 => f.write_str(name)?,
                Step::Field(name) => write!(f, ".{name}")?,
                Step::Key(key) => write!(f, "[{key:?}]")?,
                Step::Index(index) => write!(f, "[{index}]")?,
            }
        }
        Ok(())
    }
}

pub(crate) fn child(prefix: &str, name: &str) -> String {
    if prefix.is_empty() {
        name.to_owned()
    } else {
        [prefix, ".", name].concat()
    }
}

/// Whether the dotted path `inner` is `outer`, or lies beneath it.
pub fn covers(outer: &str, inner: &str) -> bool {
    inner
        .strip_prefix(outer)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// Whether either dotted path covers the other.
pub fn overlaps(left: &str, right: &str) -> bool {
    covers(left, right) || covers(right, left)
}

/// What `ignore_changes` exempts from the diff and from read-back.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ignored {
    pub all: bool,
    pub paths: Vec<FieldPath>,
}

impl Ignored {
    /// Whether the whole of the field at a dotted path is ignored.
    pub fn covers(&self, path: &str) -> bool {
        self.all
            || self.paths.iter().any(|ignored| {
                let (field, rest) = ignored.split_field();
                rest.is_empty() && covers(&field, path)
            })
    }

    /// The ignored parts inside the collection at a dotted path. A map's key may be written as a name.
    pub(crate) fn parts_of<'a>(&'a self, path: &'a str) -> impl Iterator<Item = &'a [Step]> {
        let depth = path.split('.').count();
        self.paths
            .iter()
            .filter(move |ignored| {
                ignored.0.len() > depth && covers(path, &ignored.split_field().0)
            })
            .map(move |ignored| &ignored.0[depth..])
    }
}
