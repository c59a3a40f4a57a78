//! What the vendor calls an object, as far as an adapter's id tells.

use percent_encoding::percent_decode_str;
use trueup_core::Request;

/// An id such as `zone:uuid` holds the vendor's name as one of its parts.
const SEPARATORS: [char; 5] = [':', ',', ';', '|', '@'];

/// The spellings of an id's last segment that a request or a reply may have, in lower case.
pub(super) struct Names(Vec<String>);

impl Names {
    pub(super) fn of(id: &str) -> Self {
        let own = last_segment(id);
        let parts = own.split(SEPARATORS).filter(|part| *part != own);
        let encoded = std::iter::once(own).chain(parts);
        // A name may hold a slash of its own once it is decoded, and replies are cut there too.
        let names = encoded.map(|name| last_segment(&decoded(name)).to_owned());
        Self(names.filter(|name| !name.is_empty()).collect())
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    /// Whether this is the name, or a path or link that ends with it.
    pub(super) fn is(&self, text: &str) -> bool {
        let text = last_segment(text);
        self.iter().any(|name| name.eq_ignore_ascii_case(text))
    }

    fn occur_in(&self, text: &str) -> bool {
        let text = text.to_ascii_lowercase();
        self.iter().any(|name| text.contains(name))
    }

    /// Whether the request is for this object, or for a part of it such as its access list.
    pub(super) fn are_in_path(&self, request: &Request) -> bool {
        (request.path.split('/')).any(|segment| self.is(&decoded(segment)))
    }

    /// Whether the request picks this object out in any way. Some APIs take ids in a query or body.
    pub(super) fn are_in(&self, request: &Request) -> bool {
        self.are_in_path(request)
            || request.query.iter().any(|(_, value)| self.is(value))
            || (request.body.as_deref()).is_some_and(|body| self.occur_in(body))
    }
}

/// The name that a request's path ends with, spelt as in [`Names`].
pub(super) fn target_of(request: &Request) -> String {
    last_segment(&decoded(last_segment(&request.path))).to_owned()
}

pub(super) fn last_segment(path: &str) -> &str {
    let path = path.trim_end_matches('/');
    path.rsplit_once('/').map_or(path, |(_, last)| last)
}

fn decoded(segment: &str) -> String {
    (percent_decode_str(segment).decode_utf8_lossy()).to_ascii_lowercase()
}
