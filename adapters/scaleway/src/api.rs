//! What all of Scaleway's products have in common: paths, paging, statuses and errors.

use std::cell::Cell;
use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use trueup_adapter_sdk::{
    Context, Error, Exchange, Health, Json, Method, Outcome, Progress, Refusal, Request, Response,
    Result, Step, Value, Verdict, group_by, json, segment,
};

use crate::ids;

pub(crate) const SERVICE: &str = "api";
pub(crate) const REQUEST_ID: &str = "x-request-id";
pub(crate) const TOTAL_COUNT: &str = "x-total-count";
pub(crate) const PAGE_SIZE: &str = "100";

/// A regional collection of one product.
pub(crate) struct Collection {
    product: &'static str,
    name: &'static str,
}

pub(crate) const CLUSTERS: Collection = Collection::new("k8s/v1", "clusters");
pub(crate) const CLUSTER_TYPES: Collection = Collection::new("k8s/v1", "cluster-types");
pub(crate) const POOLS: Collection = Collection::new("k8s/v1", "pools");
pub(crate) const VERSIONS: Collection = Collection::new("k8s/v1", "versions");
pub(crate) const INSTANCES: Collection = Collection::new("rdb/v1", "instances");
pub(crate) const ENDPOINTS: Collection = Collection::new("rdb/v1", "endpoints");
pub(crate) const SNAPSHOTS: Collection = Collection::new("rdb/v1", "snapshots");
pub(crate) const ENGINES: Collection = Collection::new("rdb/v1", "database-engines");
pub(crate) const DATABASE_TYPES: Collection = Collection::new("rdb/v1", "node-types");
pub(crate) const NETWORKS: Collection = Collection::new("vpc/v2", "private-networks");
const ADDRESSES: Collection = Collection::new("ipam/v1", "ips");

impl Collection {
    const fn new(product: &'static str, name: &'static str) -> Self {
        Self { product, name }
    }

    /// Its path in the region that `id` starts with. A region alone will do.
    pub(crate) fn all(&self, id: &str) -> String {
        let region = id.split('/').next().unwrap_or(id);
        format!("{}/regions/{}/{}", self.product, segment(region), self.name)
    }

    /// The path of the object whose id starts with its region and ends with its UUID.
    pub(crate) fn one(&self, id: &str) -> String {
        format!("{}/{}", self.all(id), segment(ids::bare(id)))
    }

    pub(crate) fn under(&self, id: &str, part: &str) -> String {
        format!("{}/{part}", self.one(id))
    }

    /// The member that holds the items in a list's reply.
    fn member(&self) -> String {
        self.name.replace('-', "_")
    }

    /// Each object, or `None` if it is gone. Ids with the same `listed_at` share a list request.
    pub(crate) fn get_many(
        &self,
        cx: &Context,
        ids: &[String],
        listed_at: impl Fn(&str) -> String,
    ) -> Vec<Result<Option<Value>>> {
        let mut groups = group_by(ids, |id| listed_at(id));
        groups.retain(|_, positions| positions.len() > 1);
        let lists = list_all(cx, groups.keys().map(get).collect(), &self.member());
        let mut found: Vec<_> = ids.iter().map(|_| Ok(None)).collect();
        for (positions, list) in groups.values().zip(lists) {
            match list {
                Ok(items) => {
                    let items = items.into_iter().flatten();
                    let mut by_id: BTreeMap<_, _> = items
                        .map(|item| (item.text("id").unwrap_or_default().to_owned(), item))
                        .collect();
                    positions
                        .iter()
                        .for_each(|&at| found[at] = Ok(by_id.remove(ids::bare(&ids[at]))));
                }
                Err(error) if is_forbidden(&error) => {}
                Err(error) => positions
                    .iter()
                    .for_each(|&at| found[at] = Err(error.clone())),
            }
        }
        // Pages can shift while they are read, so only a 404 for the object itself means gone.
        let missing: Vec<_> = (0..ids.len())
            .filter(|&at| matches!(found[at], Ok(None)))
            .collect();
        let requests: Vec<_> = missing.iter().map(|&at| get(self.one(&ids[at]))).collect();
        for (at, reply) in missing.into_iter().zip(cx.get_all(&requests)) {
            found[at] = reply;
        }
        found
    }

    /// The objects in `list` with the name in `desired`. The API's own filter matches any part of one.
    pub(crate) fn named(
        &self,
        cx: &Context,
        request: Request,
        desired: &Value,
    ) -> Result<Vec<Value>> {
        let Some(name) = desired.text("name") else {
            return Ok(Vec::new());
        };
        let mut items = list(cx, request.query("name", name), &self.member())?;
        items.retain(|item| item["name"] == name);
        Ok(items)
    }

    /// The ids of the objects with the name, region and project of `desired`.
    pub(crate) fn find(&self, cx: &Context, desired: &Value) -> Result<Vec<String>> {
        let request =
            get(self.all(ids::region(cx, desired))).query("project_id", ids::project(cx, desired)?);
        Ok(self
            .named(cx, request, desired)?
            .iter()
            .filter_map(ids::of)
            .collect())
    }
}

pub(crate) fn get(path: impl Into<String>) -> Request {
    Request::get(SERVICE, path)
}

pub(crate) fn write(method: Method, path: impl Into<String>, body: Value) -> Request {
    Request::new(SERVICE, method, path).body(body)
}

pub(crate) fn delete(path: impl Into<String>) -> Request {
    Request::new(SERVICE, Method::Delete, path)
}

/// Whole lists, each `None` if what it belongs to is gone.
pub(crate) fn list_all(
    cx: &Context,
    requests: Vec<Request>,
    member: &str,
) -> Vec<Result<Option<Vec<Value>>>> {
    let first_pages = requests
        .into_iter()
        .map(|request| request.query("page_size", PAGE_SIZE));
    cx.list_all(first_pages.collect(), member, |request, _, page, count| {
        let has_more = page["total_count"].as_u64() > Some(count as u64);
        (has_more && !page.items(member).is_empty()).then(|| next_page(request))
    })
}

/// One list, empty if what it belongs to is gone.
pub(crate) fn list(cx: &Context, request: Request, member: &str) -> Result<Vec<Value>> {
    let list = list_all(cx, vec![request], member).pop().transpose()?;
    Ok(list.flatten().unwrap_or_default())
}

/// One list, which fails if its pages hold fewer items than the last of them counts.
pub(crate) fn counted_list(
    cx: &Context,
    request: &Request,
    member: &str,
) -> Result<Option<Vec<Value>>> {
    let total = Cell::new(0);
    let first_page = request.clone().query("page_size", PAGE_SIZE);
    let items = cx.list(first_page, member, |request, _, page, count| {
        total.set(page["total_count"].as_u64().unwrap_or_default());
        (total.get() > count as u64 && !page.items(member).is_empty()).then(|| next_page(request))
    })?;
    match items {
        Some(items) if (items.len() as u64) < total.get() => {
            let why = format!("the list has {} of its {} items", items.len(), total.get());
            Err(Error::inconclusive(request, 200, why))
        }
        items => Ok(items),
    }
}

pub(crate) fn next_page(request: &Request) -> Request {
    let page = request.query.iter().find(|(name, _)| name == "page");
    let page: u32 = page.and_then(|(_, page)| page.parse().ok()).unwrap_or(1);
    request.clone().query("page", (page + 1).to_string())
}

/// The private addresses of each holder, which a `(filter, value)` pair picks in `owner`'s project.
/// A key that may not read IPAM gets none, since most users of the outputs around them need none.
pub(crate) fn private_addresses(
    cx: &Context,
    owner: &Value,
    holders: &[(&str, &str)],
) -> Result<Vec<Value>> {
    let all = get(ADDRESSES.all(owner.text("region").unwrap_or_default()))
        .query("project_id", owner.text("project_id").unwrap_or_default());
    let requests = holders
        .iter()
        .map(|(filter, value)| all.clone().query(filter, *value));
    let brief = |ip: &Value| json!({ "id": ip["id"], "address": ip["address"] });
    (list_all(cx, requests.collect(), "ips").into_iter())
        .map(|list| match list {
            Err(error) if is_forbidden(&error) => Ok(json!([])),
            list => Ok(list?.iter().flatten().map(brief).collect()),
        })
        .collect()
}

/// The text of a file that the API wraps in JSON.
pub(crate) fn download(cx: &Context, path: String) -> Result<String> {
    let file = cx.require(&get(&path))?;
    let bytes = STANDARD.decode(file.text("content").unwrap_or_default());
    (bytes.ok().and_then(|bytes| String::from_utf8(bytes).ok()))
        .ok_or_else(|| Error::internal(format!("{path} is not text in base64")))
}

fn is_forbidden(error: &Error) -> bool {
    matches!(error, Error::Vendor(refusal) if refusal.status == Some(403))
}

/// A catalogue for checking the field at `path`, or a warning if the key may not read it.
pub(crate) fn if_permitted<T>(
    catalogue: Result<T>,
    path: &str,
    verdict: &mut Verdict,
) -> Result<Option<T>> {
    match catalogue {
        Err(error) if is_forbidden(&error) => {
            verdict.warn(
                path,
                format!("{path} was not checked: this API key may not read Scaleway's catalogue"),
            );
            Ok(None)
        }
        catalogue => catalogue.map(Some),
    }
}

/// The health of a cluster, pool or database.
pub(crate) fn health(raw: &Value) -> Health {
    match raw.text("status").unwrap_or("unknown") {
        // A cluster stays in `pool_required` until it gets a pool.
        "ready" | "pool_required" => Health::Ready,
        status @ ("warning" | "error" | "locked" | "disk_full" | "deleted" | "unknown") => {
            Health::Failed(match raw.text("error_message") {
                Some(cause) => format!("{status}: {cause}"),
                None => status.into(),
            })
        }
        status => Health::Settling(status.into()),
    }
}

/// What a write's reply says. `created` gives the id of the object in the reply to a create.
pub(crate) fn follow(
    cx: &Context,
    step: &Step,
    created: fn(&Value) -> Option<String>,
) -> Result<Progress> {
    let Step::Replied(Exchange {
        id,
        request,
        response,
    }) = step
    else {
        return Err(Error::internal("this write has nothing to poll"));
    };
    let body = response.json().unwrap_or_default();
    let is_deleting = request.method == Method::Delete && request.body.is_none();
    let outcome = match body.text("type") {
        _ if response.is_success() => {
            expect_written(request, response, &body)?;
            let id = id.clone().or_else(|| created(&body));
            return Ok(Progress {
                id,
                outcome: Outcome::Done,
            });
        }
        Some("not_found") if is_deleting => Outcome::Done,
        Some("transient_state") => Outcome::Busy(refusal(response).message),
        // Addresses are released a little after their holder is gone.
        _ if is_deleting && body["precondition"] == "resource_still_in_use" => {
            Outcome::Busy(refusal(response).message)
        }
        _ => Outcome::Failed(cx.vendor_error(request, response)),
    };
    Ok(outcome.into())
}

/// A write is answered with what it wrote, but for a delete that is over at once.
fn expect_written(request: &Request, response: &Response, body: &Value) -> Result<()> {
    let is_whole = match body.as_object() {
        None => response.status == 204,
        Some(members) => members.keys().any(|key| key != "id" && key != "name"),
    };
    // An object must be the one in the path, unless the write made it or is about a part of it.
    let is_another = request.method != Method::Post
        && crate::evidence::is_object(body)
        && !request.path.contains(body.text("id").unwrap_or_default());
    if is_whole && !is_another {
        return Ok(());
    }
    let why = "the reply is not what was written";
    Err(Error::inconclusive(request, response.status, why))
}

/// The message alone says little, such as `invalid argument(s)`; the facts are in the other members.
pub(crate) fn refusal(response: &Response) -> Refusal {
    let body = response.json().unwrap_or_default();
    let facts = |source: &Value| {
        let members = [
            "argument_name",
            "resource",
            "resource_id",
            "current_state",
            "action",
            "quota",
            "current",
            "reason",
            "help_message",
        ];
        let words = members.iter().filter_map(|&member| match &source[member] {
            Value::Number(number) => Some(format!("{member} {number}")),
            other => other.text("").map(Into::into),
        });
        words.collect::<Vec<String>>().join(", ")
    };
    let mut details: Vec<_> = [&body]
        .into_iter()
        .chain(body.items("details"))
        .map(facts)
        .collect();
    details.retain(|detail| !detail.is_empty());
    let message = body.text("message").unwrap_or_default();
    Refusal {
        message: match details.is_empty() {
            true => message.into(),
            false => format!("{message}: {}", details.join("; ")),
        },
        request_id: response.header(REQUEST_ID).map(Into::into),
        transient: body["type"] == "transient_state",
    }
}
