//! Keeps credentials and terminal escapes out of text that came from an adapter or a vendor.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::{PoisonError, RwLock};

const MASK: &str = "[redacted]";
/// Masking anything shorter would garble ordinary words, and give the secret away by doing so.
const SHORTEST_IN_MESSAGES: usize = 6;
/// In a reply's data a chance match would change a value, so only a real token's length counts.
const SHORTEST_IN_DATA: usize = 20;
const MAX_MESSAGE_CHARS: usize = 2000;

/// Every credential and token seen so far, longest first so that none is left half masked.
#[derive(Default)]
pub(crate) struct Redactor(RwLock<BTreeSet<(Reverse<usize>, String)>>);

impl Redactor {
    pub(crate) fn learn(&self, secret: &str) {
        let secret = secret.trim();
        let in_json = serde_json::Value::from(secret).to_string();
        let mut known = self.0.write().unwrap_or_else(PoisonError::into_inner);
        for spelling in [secret, &in_json[1..in_json.len() - 1]] {
            known.insert((Reverse(spelling.len()), spelling.to_owned()));
        }
    }

    pub(crate) fn known(&self) -> Vec<String> {
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner);
        known.iter().map(|(_, secret)| secret.clone()).collect()
    }

    pub(crate) fn redact(&self, text: &str) -> String {
        self.mask(text.to_owned(), SHORTEST_IN_MESSAGES)
    }

    pub(super) fn redact_data(&self, text: String) -> String {
        self.mask(text, SHORTEST_IN_DATA)
    }

    /// Safe to print: redacted, on one line, of bounded length, with control characters spelt out.
    pub(crate) fn printable(&self, text: &str) -> String {
        let text = self.redact(text);
        let mut characters = text.trim().chars();
        let mut line = String::new();
        for character in characters.by_ref().take(MAX_MESSAGE_CHARS) {
            match character {
                '\n' | '\r' | '\t' => line.push(' '),
                '"' | '\'' | '\\' => line.push(character),
                _ => line.extend(character.escape_debug()),
            }
        }
        line.extend(characters.next().map(|_| '…'));
        line
    }

    fn mask(&self, mut text: String, shortest: usize) -> String {
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner);
        for (Reverse(length), secret) in known.iter() {
            if *length >= shortest && text.contains(secret) {
                text = text.replace(secret, MASK);
            }
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_masked_whole_and_inside_json() {
        let redactor = Redactor::default();
        for secret in ["hunter2", "hunter2-and-more", "pass\"word"] {
            redactor.learn(secret);
        }
        assert_eq!(
            redactor.redact(r#"hunter2-and-more {"got":"pass\"word"}"#),
            r#"[redacted] {"got":"[redacted]"}"#
        );
    }

    #[test]
    fn text_cannot_drive_a_terminal() {
        let line = Redactor::default().printable("é\x1b[2J\n::error::\u{202e}\"x\"");
        assert_eq!(line, r#"é\u{1b}[2J ::error::\u{202e}"x""#);
        let long = Redactor::default().printable(&"x".repeat(1 << 20));
        assert_eq!(long.chars().count(), MAX_MESSAGE_CHARS + 1);
    }
}
