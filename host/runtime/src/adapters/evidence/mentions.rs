//! Looks for names in a JSON reply without building it in memory, since a fleet's are large.

use std::collections::HashMap;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::names::last_segment;

/// Lower-case names, each with whether a reply has had it as a key, a value or the end of a link.
pub(super) struct Mentions(HashMap<String, bool>);

impl Mentions {
    pub(super) fn of<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        Self(names.map(|name| (name.to_owned(), false)).collect())
    }

    pub(super) fn search(&mut self, body: &str) {
        if self.0.values().all(|seen| *seen) {
            return;
        }
        let mut json = serde_json::Deserializer::from_str(body);
        if self.deserialize(&mut json).is_err() {
            // An API that answers in XML or YAML still names its objects.
            let text = body.to_ascii_lowercase();
            for (name, seen) in &mut self.0 {
                *seen |= text.contains(name);
            }
        }
    }

    pub(super) fn include(&self, name: &str) -> bool {
        self.0.get(name) == Some(&true)
    }

    fn note(&mut self, text: &str) {
        let name = last_segment(text);
        let seen = match name.bytes().any(|byte| byte.is_ascii_uppercase()) {
            true => self.0.get_mut(&name.to_ascii_lowercase()),
            false => self.0.get_mut(name),
        };
        if let Some(seen) = seen {
            *seen = true;
        }
    }
}

impl<'de> DeserializeSeed<'de> for &mut Mentions {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Mentions {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON")
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.note(text);
        Ok(())
    }

    fn visit_u64<E>(self, number: u64) -> Result<(), E> {
        self.note(&number.to_string());
        Ok(())
    }

    fn visit_i64<E>(self, _: i64) -> Result<(), E> {
        Ok(())
    }

    fn visit_f64<E>(self, _: f64) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E>(self, _: bool) -> Result<(), E> {
        Ok(())
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(&mut *self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        while members.next_key_seed(&mut *self)?.is_some() {
            members.next_value_seed(&mut *self)?;
        }
        Ok(())
    }
}
