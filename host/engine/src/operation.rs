//! What an adapter's continuation tells the user about the vendor's operation.
//!
//! A continuation is the adapter's own text, and may be a signed URL. So it is never shown: only an
//! id and a count of nodes are picked out of it, in the forms that `docs/adapters.md` lists.

/// The path segments that an operation's id follows, at any vendor.
const COLLECTIONS: [&str; 5] = [
    "operations",
    "operationresults",
    "operationstatuses",
    "requests",
    "updates",
];
const LONGEST_ID: usize = 80;

/// The progress line for a wait on this continuation.
pub(crate) fn waiting_for(continuation: &str) -> String {
    let mut line = "waiting for the operation".to_owned();
    if let Some(id) = id(continuation) {
        line.extend([" ", id]);
    }
    if let Some((done, total)) = nodes(continuation) {
        line.push_str(&format!(", {done} of {total} nodes done"));
    }
    line
}

fn id(continuation: &str) -> Option<&str> {
    let path = continuation.split(['?', '#']).next()?;
    let leading = path.split_once(' ').map(|(first, _)| first);
    let in_path = || {
        let segments: Vec<_> = path.split(['/', ' ']).collect();
        let is_collection = |it: &str| COLLECTIONS.contains(&&*it.to_ascii_lowercase());
        let pair = segments.windows(2).rfind(|pair| is_collection(pair[0]))?;
        Some(pair[1])
    };
    leading
        .filter(|it| is_uuid(it))
        .or_else(in_path)
        .filter(|id| {
            let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_');
            (1..=LONGEST_ID).contains(&id.len()) && id.chars().all(is_plain)
        })
}

fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
}

fn nodes(continuation: &str) -> Option<(u32, u32)> {
    let (done, total) = continuation.rsplit_once("#nodes=")?.1.split_once('/')?;
    let (done, total) = (done.parse().ok()?, total.parse().ok()?);
    (total > 0 && done <= total).then_some((done, total))
}

#[cfg(test)]
mod tests {
    use super::waiting_for;

    #[test]
    fn only_a_plain_id_and_a_count_are_shown() {
        let uuid = "0f3c2a10-1111-4222-8333-444455556666";
        let with_request = format!("{uuid} PUT k8s/a/nodepools/b");
        for (continuation, shown) in [
            ("projects/p/locations/l/operations/op-1??", " op-1"),
            ("projects/operations/locations/l/operations/op-1", " op-1"),
            ("operations/op-1#nodes=3/10", " op-1, 3 of 10 nodes done"),
            ("operations/op-1#nodes=11/10", " op-1"),
            ("https://u:pw@h/operationResults/7?sig=SECRET", " 7"),
            ("https://h/poll?next=/operations/SECRET", ""),
            ("https://h/operations/7;sig=SECRET", ""),
            ("https://h/operations/header.claims.SECRET", ""),
            (&with_request, &format!(" {uuid}")),
            ("3 project/kube/pool", ""),
            (uuid, ""),
        ] {
            let expected = format!("waiting for the operation{shown}");
            assert_eq!(waiting_for(continuation), expected);
        }
    }
}
