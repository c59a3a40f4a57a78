//! A request's path, checked so that it stays beneath its service's base URL.

use std::borrow::Cow;
use std::fmt;

use percent_encoding::percent_decode_str;

use crate::policy::Denial;

const MAX_LENGTH: usize = 4096;

pub(crate) struct RequestPath<'a> {
    text: &'a str,
    /// Decoded.
    segments: Vec<Cow<'a, str>>,
}

impl<'a> RequestPath<'a> {
    pub(super) fn parse(text: &'a str) -> Result<Self, Denial> {
        let refuse = |why: &str| Err(Denial(format!("the path {text:?} {why}")));
        if text.len() > MAX_LENGTH {
            return Err(Denial(format!("a path is over {MAX_LENGTH} bytes long")));
        }
        let in_path = |c: char| c.is_ascii_alphanumeric() || "-._~!$&'()*+,=:@%/".contains(c);
        if !text.chars().all(in_path) {
            return refuse("holds a character that must be percent-encoded");
        }
        if text.starts_with('/') || text.contains("//") {
            return refuse("has an empty segment");
        }
        let path = Self {
            text,
            segments: segments(text).collect(),
        };
        if path.pieces().any(|piece| matches!(piece, "." | "..")) {
            return refuse("has a dot segment");
        }
        if path.pieces().any(|piece| piece.contains(char::is_control)) {
            return refuse("holds a control character");
        }
        Ok(path)
    }

    /// The segments as a server would see them that decodes before it splits.
    fn pieces(&self) -> impl Iterator<Item = &str> {
        (self.segments.iter()).flat_map(|segment| segment.split(['/', '\\']))
    }

    /// Whether every server would take it for `pattern`. For granting.
    pub(crate) fn is(&self, pattern: &str) -> bool {
        let pattern: Vec<_> = segments(pattern).collect();
        pattern.len() == self.segments.len()
            && pattern.iter().zip(&self.segments).all(|(wanted, segment)| {
                wanted == segment || (wanted == "*" && !segment.contains(['/', '\\', '?', '#']))
            })
    }

    /// Whether some server might take it for `pattern`. For restricting.
    pub(super) fn resembles(&self, pattern: &str) -> bool {
        let pattern: Vec<_> = segments(pattern).collect();
        let fits = |parts: Vec<&str>| {
            pattern.len() == parts.len()
                && (pattern.iter().zip(parts))
                    .all(|(wanted, part)| wanted == "*" || wanted.eq_ignore_ascii_case(part))
        };
        fits(self.segments.iter().map(AsRef::as_ref).collect())
            || fits(self.pieces().filter(|piece| !piece.is_empty()).collect())
    }
}

fn segments(path: &str) -> impl Iterator<Item = Cow<'_, str>> {
    path.split_terminator('/')
        .map(|segment| percent_decode_str(segment).decode_utf8_lossy())
}

impl fmt::Display for RequestPath<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_crafted_path_leaves_the_base() {
        for path in [
            "../admin",
            "a/%2e%2E/b",
            "a%2F..%2Fb",
            "a/..;/b",
            "a%5C..%5Cb",
            "/root",
            "//other.test/x",
            "https://other.test/x",
            "\\\\other.test",
            "a?b=c",
            "a#b",
            "a\r\nHost: x",
            "a%0D%0Ab",
            "a/{id}",
        ] {
            assert!(RequestPath::parse(path).is_err(), "{path}");
        }
        for path in ["", "pools/a:setSize", "ips/10.0.0.0%2F8", "v1.2/pools/"] {
            assert!(RequestPath::parse(path).is_ok(), "{path}");
        }
    }

    #[test]
    fn another_spelling_is_restricted_but_not_granted() {
        let pattern = "kube/*/config";
        for (path, is, resembles) in [
            ("kube/a/config", true, true),
            ("kube/a/%63onfig/", true, true),
            ("kube/a/CONFIG", false, true),
            ("kube/a%2Fconfig", false, true),
            ("kube/a%2Freset%3F/config", false, true),
            ("kube/a/config/reset", false, false),
        ] {
            let path = RequestPath::parse(path).unwrap();
            let found = (path.is(pattern), path.resembles(pattern));
            assert_eq!(found, (is, resembles), "{path}");
        }
    }
}
