//! The texts that evaluating the files gave, for keeping the sensitive ones out of a recording.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use trueup_lang::Value;

/// Inside a longer text, a shorter one than this may be there by chance.
const SHORTEST_PART: usize = 6;

#[derive(Default)]
pub struct Texts(Mutex<Noted>);

#[derive(Default)]
struct Noted {
    sensitive: Vec<(String, String)>,
    numbers: BTreeSet<(String, String)>,
    open: BTreeSet<String>,
}

impl Texts {
    /// The name must be the same in another run of the same files, whatever the text is then.
    pub fn note_sensitive(&self, name: String, text: &str) {
        let (noted, all) = ((name, text.to_owned()), &mut self.noted().sensitive);
        if !all.contains(&noted) {
            all.push(noted);
        }
    }

    pub(crate) fn note_sensitive_number(&self, name: String, digits: String) {
        self.noted().numbers.insert((name, digits));
    }

    /// The fields that are given a sensitive number, each with its digits.
    pub fn sensitive_numbers(&self) -> Vec<(String, String)> {
        self.noted().numbers.iter().cloned().collect()
    }

    pub fn note_open(&self, text: &str) {
        self.noted().open.insert(text.to_owned());
    }

    /// Each name with its text, in the order in which they were met. Variables come first.
    pub fn sensitive(&self) -> Vec<(String, String)> {
        self.noted().sensitive.clone()
    }

    /// Whether the files have this text in a value that is not sensitive.
    pub fn is_said_openly(&self, text: &str) -> bool {
        let open = &self.noted().open;
        open.contains(text)
            || text.len() >= SHORTEST_PART && open.iter().any(|it| it.contains(text))
    }

    pub(crate) fn note_variable(&self, name: &str, value: &Value, is_in_sensitive: bool) {
        let is_sensitive = is_in_sensitive || value.is_sensitive();
        if let Some(text) = value.as_str().filter(|_| is_sensitive) {
            self.note_sensitive(name.to_owned(), text);
        }
        for (index, item) in value.as_items().into_iter().flatten().enumerate() {
            self.note_variable(&format!("{name}[{index}]"), item, is_sensitive);
        }
        // By position, since a key may be a secret too.
        for (index, (key, member)) in value.as_fields().into_iter().flatten().enumerate() {
            if is_sensitive {
                self.note_sensitive(format!("{name}[{index}].key"), key);
            }
            self.note_variable(&format!("{name}[{index}]"), member, is_sensitive);
        }
    }

    fn noted(&self) -> MutexGuard<'_, Noted> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Texts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Texts").finish_non_exhaustive()
    }
}
