//! Differences that are only of order or spelling.

use trueup_core::schema::{ChangeEffect, Field, Identity, Kind};
use trueup_core::terraform::mean_the_same;
use trueup_core::{Value, declared};

use crate::change::Change;
use crate::protocol::{Dynamic, Step};

/// The places at which the files say, in other words, what the state has.
pub(super) async fn respelled(change: &Change) -> Vec<Vec<Step>> {
    let resource = &change.resource;
    let written = [&change.prior, &change.config].map(|it| resource.shaped(it));
    let canonical = match resource.kind() {
        Ok(kind) => resource.canonical(&kind, written.each_ref()).await.ok(),
        Err(_) => None,
    };
    let [prior, config] = canonical.as_ref().unwrap_or(&written);
    let leaves = declared::leaves(&resource.schema.fields, &written[1]).into_iter();
    let leaves = leaves.filter(|it| it.effect > ChangeEffect::CreateOnly && !it.field.write_only);
    let paths = leaves.filter_map(|leaf| {
        let path = change.config.path_to(&leaf.path);
        let (old, new) = (change.prior.at(&path), change.config.at(&path));
        let means_the_same = || match &leaf.field.kind {
            // The adapter may not know every attribute in a block, so these are compared as they are.
            Kind::List { of, identity } if matches!(**of, Kind::Object(_)) => {
                *identity != Identity::Ordered && is_reordering(old, new)
            }
            Kind::Object(_) => false,
            _ => is_respelling(leaf.field, prior.at(&leaf.path), config.at(&leaf.path)),
        };
        let is_planned =
            !old.is_blank() && !old.is_like(new) && !old.is_like(change.planned.at(&path));
        (is_planned && leaf.value.is_known() && means_the_same()).then_some(path)
    });
    paths.collect()
}

fn is_respelling(field: &Field, old: Option<&Value>, new: Option<&Value>) -> bool {
    old.zip(new)
        .is_some_and(|(old, new)| mean_the_same(field, old, new))
}

fn is_reordering(old: &Dynamic, new: &Dynamic) -> bool {
    let (Dynamic::List(old), Dynamic::List(new)) = (old, new) else {
        return false;
    };
    let copies = |all: &[Dynamic], one: &Dynamic| all.iter().filter(|it| it.is_like(one)).count();
    old.len() == new.len() && old.iter().all(|it| copies(old, it) == copies(new, it))
}
