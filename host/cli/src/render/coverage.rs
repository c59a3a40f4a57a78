//! What `validate --coverage` found.

use serde_json::json;
use trueup_runtime::folder::{Coverage, advice};

use super::rows::{self, Block, Medium, Sign};
use crate::terminal::count;

pub(crate) fn text(coverage: &[Coverage]) -> String {
    let (ours, foreign): (Vec<_>, Vec<_>) = coverage.iter().partition(|each| each.has_adapter);
    let [mut managed, mut others, mut total] = [(); 3].map(|()| Block::default());
    for each in &ours {
        let supported = format!("{} supported", count(each.supported.len(), "attribute"));
        managed.row(0, Sign::Plain, &each.block.to_string(), &supported);
        for path in &each.unsupported {
            managed.row(1, Sign::Warning, path, "not supported");
        }
    }
    for each in &foreign {
        let why = match each.is_needed {
            true => "no adapter: stays with Terraform, and the clusters depend on it",
            false => "no adapter: stays with Terraform",
        };
        others.row(0, Sign::Detail, &each.block.to_string(), why);
    }
    let unsupported: usize = ours.iter().map(|each| each.unsupported.len()).sum();
    let summary = format!(
        "Coverage: trueup can manage {} of {}, which set {}.",
        ours.len(),
        count(coverage.len(), "block"),
        count(unsupported, "unsupported attribute"),
    );
    total.line(0, Sign::Plain, &summary);
    if !foreign.is_empty() {
        let needed = foreign.iter().filter(|each| each.is_needed);
        let needed: Vec<_> = needed.map(|each| &each.block).collect();
        // The rows above name the others already.
        for line in advice(&needed, &[]) {
            total.line(0, Sign::Plain, &line);
        }
    }
    rows::join(&[managed, others, total], Medium::Terminal)
}

pub(crate) fn json(coverage: &[Coverage]) -> serde_json::Value {
    let blocks = coverage.iter().map(|each| {
        json!({
            "address": each.block,
            "has_adapter": each.has_adapter,
            "needed": each.is_needed,
            "supported": each.supported,
            "unsupported": each.unsupported,
        })
    });
    blocks.collect()
}
