//! An adapter's view of the host: the provider's settings, and reads.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::{
    Adapter, Error, Evidence, FetchError, Json, Level, Request, Response, Result, VendorError,
    component,
};

type Fetch = dyn Fn(&[Request]) -> Vec<Result<Response, FetchError>>;

/// What the vendor's error reply says.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Refusal {
    /// When empty, the start of the reply's body is shown.
    pub message: String,
    pub request_id: Option<String>,
    /// Whether asking again may help. The host has already retried 429 and 5xx.
    pub transient: bool,
}

pub struct Context {
    /// The provider's non-secret settings.
    pub settings: Value,
    refusal: fn(&Response) -> Refusal,
    evidence: Option<&'static Evidence>,
    fetch: Box<Fetch>,
}

impl Context {
    pub(crate) fn hosted(
        adapter: &Adapter,
        evidence: Option<&'static Evidence>,
        settings: Value,
    ) -> Self {
        Self {
            settings,
            refusal: adapter.refusal,
            evidence,
            fetch: Box::new(component::fetch),
        }
    }

    /// For tests: a host whose reads are answered by `answer`.
    pub fn fake(
        adapter: &Adapter,
        settings: Value,
        answer: impl Fn(&Request) -> Response + 'static,
    ) -> Self {
        Self {
            settings,
            refusal: adapter.refusal,
            evidence: None,
            fetch: Box::new(move |requests| requests.iter().map(|one| Ok(answer(one))).collect()),
        }
    }

    /// For tests: holds a fake host's replies to the [`Evidence`], as an exported adapter does.
    pub fn with_evidence(self, evidence: &'static Evidence) -> Self {
        Self {
            evidence: Some(evidence),
            ..self
        }
    }

    /// A setting that is a string and not empty.
    pub fn setting(&self, name: &str) -> Option<&str> {
        self.settings.text(name)
    }

    /// Writes to the host's trace log.
    pub fn log(&self, level: Level, message: &str) {
        component::log(level, message);
    }

    /// Sends reads at the same time, and returns their replies in order, whatever the status.
    /// A 404 that the adapter's [`Evidence`] does not bear out is an error.
    pub fn fetch_all(&self, requests: &[Request]) -> Vec<Result<Response>> {
        let mut replies = self.send(requests);
        let Some(evidence) = self.evidence else {
            return replies;
        };
        let mut witnessed = Vec::<(Request, Result<()>)>::new();
        for (request, reply) in requests.iter().zip(&mut replies) {
            let Some(refusal) = reply.as_ref().ok().filter(|reply| reply.status == 404) else {
                continue;
            };
            if !(evidence.is_not_found)(request, refusal) {
                let why = "the reply is not the vendor's; check the endpoint";
                *reply = Err(Error::inconclusive(request, 404, why));
                continue;
            }
            let witness = (evidence.witness)(request);
            let known = witnessed.iter().find(|(asked, _)| *asked == witness);
            let verdict = known.map(|(_, verdict)| verdict.clone());
            let verdict = verdict.unwrap_or_else(|| {
                let verdict = self.confirm_endpoint(&witness);
                witnessed.push((witness, verdict.clone()));
                verdict
            });
            if let Err(error) = verdict {
                *reply = Err(error);
            }
        }
        replies
    }

    /// Holds JSON that the adapter parsed itself to its [`Evidence`], as [`get`](Self::get) does.
    pub fn expect_answer(&self, request: &Request, json: &Value) -> Result<()> {
        match self.evidence {
            Some(evidence) if !(evidence.is_answer)(request, json) => {
                let why = "the reply is not what was asked for";
                Err(Error::inconclusive(request, 200, why))
            }
            _ => Ok(()),
        }
    }

    fn confirm_endpoint(&self, witness: &Request) -> Result<()> {
        let reply = only(self.send(std::slice::from_ref(witness)))?;
        match reply.status {
            404 => {
                let why = "this should always exist, so the endpoint or the project is wrong";
                Err(Error::inconclusive(witness, 404, why))
            }
            // The credentials may reach no further than the objects themselves.
            403 if !(self.refusal)(&reply).message.is_empty() => Ok(()),
            _ => self.interpret(witness, &reply).map(drop),
        }
    }

    fn send(&self, requests: &[Request]) -> Vec<Result<Response>> {
        if requests.is_empty() {
            return Vec::new();
        }
        let replies = (self.fetch)(requests).into_iter();
        replies.map(|reply| reply.map_err(Error::Fetch)).collect()
    }

    pub fn fetch(&self, request: &Request) -> Result<Response> {
        only(self.fetch_all(std::slice::from_ref(request)))
    }

    /// Each reply's JSON; `None` for a 404, and the vendor's error for any other refusal.
    pub fn get_all(&self, requests: &[Request]) -> Vec<Result<Option<Value>>> {
        let replies = requests.iter().zip(self.fetch_all(requests));
        replies
            .map(|(request, reply)| self.interpret(request, &reply?))
            .collect()
    }

    pub fn get(&self, request: &Request) -> Result<Option<Value>> {
        self.interpret(request, &self.fetch(request)?)
    }

    /// Like [`get`](Self::get), for what must exist.
    pub fn require(&self, request: &Request) -> Result<Value> {
        let response = self.fetch(request)?;
        let found = self.interpret(request, &response)?;
        found.ok_or_else(|| self.error(request, &response))
    }

    /// The objects at these paths, each of the form `{collection}/{id}`, for collections that are
    /// not paged. Siblings share one list request, and an only child is read alone. One that
    /// the list leaves out is `None`, and the host then asks about it alone.
    ///
    /// `request` makes the read of either kind of path. `items` is the path of the array in a
    /// list, whose elements have their id under `id`.
    pub fn get_siblings(
        &self,
        paths: &[String],
        items: &str,
        request: impl Fn(&str) -> Request,
    ) -> Vec<Result<Option<Value>>> {
        let split = |index: usize| paths[index].rsplit_once('/').unwrap_or_default();
        let families = group_by(paths, |path| path.rsplit_once('/').unwrap_or_default().0);
        let requests: Vec<_> = (families.iter())
            .map(|(collection, members)| match members[..] {
                [only] => request(&paths[only]),
                _ => request(collection),
            })
            .collect();
        let mut found = vec![Ok(None); paths.len()];
        for (members, reply) in families.values().zip(self.get_all(&requests)) {
            match (&members[..], reply) {
                (&[only], reply) => found[only] = reply,
                (_, Ok(Some(list))) if list.at(items).is_array() => {
                    let by_id: BTreeMap<_, _> = (list.items(items).iter())
                        .filter_map(|item| Some((item.text("id")?, item)))
                        .collect();
                    for &index in members {
                        found[index] = Ok(by_id.get(split(index).1).copied().cloned());
                    }
                }
                (_, reply) => {
                    let no_list = || Error::internal("the reply holds no list");
                    let reply = reply.and_then(|body| body.map_or(Ok(None), |_| Err(no_list())));
                    (members.iter()).for_each(|&index| found[index] = reply.clone());
                }
            }
        }
        found
    }

    /// Whole lists, or `None` for a 404. Their pages are fetched a round at a time.
    ///
    /// `items` is the path of the array in a page. `next` gets a page's request, its reply, its
    /// JSON and the number of items so far, and returns the request for the page after it.
    pub fn list_all(
        &self,
        first_pages: Vec<Request>,
        items: &str,
        next: impl Fn(&Request, &Response, &Value, usize) -> Option<Request>,
    ) -> Vec<Result<Option<Vec<Value>>>> {
        let mut lists = vec![Ok(Some(Vec::new())); first_pages.len()];
        let mut pending: Vec<_> = first_pages.into_iter().enumerate().collect();
        while !pending.is_empty() {
            let (indices, requests): (Vec<_>, Vec<_>) = pending.drain(..).unzip();
            let replies = requests.iter().zip(self.fetch_all(&requests));
            for (index, (request, reply)) in indices.into_iter().zip(replies) {
                let page = reply.and_then(|reply| Ok((self.interpret(request, &reply)?, reply)));
                match (page, &mut lists[index]) {
                    (Ok((Some(page), reply)), Ok(Some(list))) => {
                        list.extend_from_slice(page.items(items));
                        let following = next(request, &reply, &page, list.len());
                        pending.extend(following.map(|request| (index, request)));
                    }
                    (page, list) => *list = page.map(|_| None),
                }
            }
        }
        lists
    }

    /// One list; see [`list_all`](Self::list_all).
    pub fn list(
        &self,
        first_page: Request,
        items: &str,
        next: impl Fn(&Request, &Response, &Value, usize) -> Option<Request>,
    ) -> Result<Option<Vec<Value>>> {
        only(self.list_all(vec![first_page], items, next))
    }

    /// A refusal in the vendor's own words, for [`Outcome::Failed`](crate::Outcome::Failed).
    pub fn vendor_error(&self, request: &Request, response: &Response) -> VendorError {
        const EXCERPT_CHARS: usize = 300;
        let mut refusal = (self.refusal)(response);
        if refusal.message.is_empty() {
            refusal.message = response.body.trim().chars().take(EXCERPT_CHARS).collect();
        }
        VendorError {
            request: request.to_string(),
            status: Some(response.status),
            message: refusal.message,
            request_id: refusal.request_id,
        }
    }

    /// A refused read as an error.
    pub fn error(&self, request: &Request, response: &Response) -> Error {
        let error = self.vendor_error(request, response);
        if (self.refusal)(response).transient {
            Error::Transient(error)
        } else {
            Error::Vendor(error)
        }
    }

    fn interpret(&self, request: &Request, response: &Response) -> Result<Option<Value>> {
        match response.status {
            404 => Ok(None),
            _ if response.is_success() => {
                let not_json =
                    |_| Error::inconclusive(request, response.status, "the reply is not JSON");
                let json = response.json().map_err(not_json)?;
                self.expect_answer(request, &json).map(|()| Some(json))
            }
            _ => Err(self.error(request, response)),
        }
    }
}

fn only<T>(mut replies: Vec<Result<T>>) -> Result<T> {
    let missing = || Err(Error::internal("the host did not answer a read"));
    replies.pop().unwrap_or_else(missing)
}

/// The positions of the items that share each key, so that one request can serve a parent's
/// children and the readings can still be returned in order.
///
/// ```
/// let ids = ["a/1", "b/1", "a/2"];
/// let groups = trueup_adapter_sdk::group_by(&ids, |id| &id[..1]);
/// assert_eq!(groups["a"], [0, 2]);
/// ```
pub fn group_by<'a, T, K: Ord>(
    items: &'a [T],
    key: impl Fn(&'a T) -> K,
) -> BTreeMap<K, Vec<usize>> {
    let mut groups = BTreeMap::<K, Vec<usize>>::new();
    for (index, item) in items.iter().enumerate() {
        groups.entry(key(item)).or_default().push(index);
    }
    groups
}
