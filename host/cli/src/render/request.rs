//! A planned request as one row of a plan, at a length that suits the reader.

use trueup_core::plan::PlannedCall;

use super::rows::{Block, Sign};
use crate::args::Detail;

/// The bytes of a body that are shown where the reader's width is unknown.
const LONGEST_BODY: usize = 400;
/// The address says which object it is, and this many of the path's last segments which call.
const SEGMENTS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Requests {
    Whole,
    /// For a log or a comment.
    Shortened,
    /// Each body ends within this many columns.
    Within(usize),
}

impl Requests {
    pub(super) fn of(detail: Detail, width: Option<usize>) -> Self {
        match detail.full_requests {
            true => Self::Whole,
            false => width.map_or(Self::Shortened, Self::Within),
        }
    }

    pub(super) fn show(self, block: &mut Block, call: &PlannedCall) {
        let request = self.target(call);
        let body = match call.body_withheld {
            true => "(body withheld: it is sensitive)",
            false => call.body.as_deref().unwrap_or_default(),
        };
        let ending = format!("… ({} bytes)", body.len());
        match self {
            Self::Within(width) => {
                block.fitted_row(1, Sign::Detail, &request, body, (width, ending))
            }
            Self::Shortened if body.len() > LONGEST_BODY => {
                let start = &body[..body.floor_char_boundary(LONGEST_BODY)];
                block.row(1, Sign::Detail, &request, &format!("{start}{ending}"));
            }
            Self::Whole | Self::Shortened => block.row(1, Sign::Detail, &request, body),
        }
    }

    fn target(self, call: &PlannedCall) -> String {
        let segments: Vec<_> = call.path.trim_start_matches('/').split('/').collect();
        let mut request = match segments.len().checked_sub(SEGMENTS) {
            Some(skipped @ 1..) if self != Self::Whole => {
                format!("{} …/{}", call.method, segments[skipped..].join("/"))
            }
            _ => format!("{} {}", call.method, call.path),
        };
        for (position, (name, value)) in call.query.iter().enumerate() {
            let separator = if position == 0 { '?' } else { '&' };
            request.push_str(&format!("{separator}{name}={value}"));
        }
        request
    }
}
