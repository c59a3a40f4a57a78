//! The model of a vendor and of its one cluster's Kubernetes, with their bad days.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use trueup_core::{
    Admitted, Call, Depth, Health, Method, Observed, Outcome, Progress, Request, ResourceType,
    Response, Value, VendorError, Verdict, Write,
};
use trueup_engine::{
    AdapterError, Answer, Clock, Cloud, Drain, DrainProgress, MaybeDelayed, Nodes, NodesError,
    Outlook, PoolNodes, SendError, Survey,
};

use crate::adapter::{self, POOL, bounds, size};
use crate::machine::{Machine, breathe};
use crate::oracle::Oracle;

/// Less than the adapter's settling window, as a vendor's lag has to be.
const LAG: Duration = Duration::from_secs(1);
const OPERATION: Duration = Duration::from_millis(300);

#[derive(Clone, Debug)]
pub(crate) struct Object {
    pub type_name: String,
    pub value: Value,
    pub is_ours: bool,
    pub is_broken: bool,
    pub is_deleting: bool,
    pub is_cordoned: bool,
    pub has_pods: bool,
    pub visible_at: Duration,
    pub busy_until: Duration,
}

pub(crate) struct Vendor {
    pub machine: Machine,
    pub objects: RefCell<BTreeMap<String, Object>>,
    pub oracle: RefCell<Oracle>,
    pub is_stormy: Cell<bool>,
    /// How many more reads have to be true. A vendor that lies twice in a row cannot be caught.
    honest_reads: Cell<u32>,
    last_id: Cell<u32>,
    /// The answer to this run's last `read`, which the next one of that id shares, true or not.
    pub last_read: RefCell<Option<(String, Option<Observed>)>>,
}

impl Vendor {
    pub(crate) fn new(seed: u64) -> Self {
        Self {
            machine: Machine::new(seed),
            objects: RefCell::default(),
            oracle: RefCell::default(),
            is_stormy: Cell::new(false),
            honest_reads: Cell::new(0),
            last_id: Cell::new(0),
            last_read: RefCell::default(),
        }
    }

    fn strikes(&self, one_in: u32, event: &'static str) -> bool {
        let strikes = self.is_stormy.get() && self.machine.one_in(one_in);
        if strikes {
            self.machine.note(event);
        }
        strikes
    }

    /// An adapter's own reads may need retries, and the cloud does not stand still for them.
    fn in_its_time<T>(&self, value: T) -> MaybeDelayed<T> {
        let was_held_up = self.strikes(12, "held up");
        if was_held_up {
            self.machine.pass(Duration::from_secs(20));
            self.autoscale();
        }
        MaybeDelayed { value, was_held_up }
    }

    /// Ends the deletes whose time has come.
    pub(crate) fn catch_up(&self) {
        let now = self.machine.now();
        self.objects
            .borrow_mut()
            .retain(|_, it| !it.is_deleting || it.busy_until > now);
    }

    pub(crate) fn add(&self, type_name: &str, value: Value, is_ours: bool) -> String {
        self.last_id.set(self.last_id.get() + 1);
        let (id, now) = (format!("id{}", self.last_id.get()), self.machine.now());
        let object = Object {
            type_name: type_name.to_owned(),
            value,
            is_ours,
            is_broken: false,
            is_deleting: false,
            is_cordoned: false,
            has_pods: type_name == POOL,
            visible_at: now + LAG * self.machine.below(2),
            busy_until: now + OPERATION,
        };
        self.objects.borrow_mut().insert(id.clone(), object);
        id
    }

    /// Each running autoscaler picks a size within its bounds. One that is outside them is left.
    pub(crate) fn autoscale(&self) {
        for object in self.objects.borrow_mut().values_mut() {
            if let Some((min, max)) = bounds(&object.value)
                .filter(|(min, max)| (min..=max).contains(&&size(&object.value)))
            {
                let size = min + i64::from(self.machine.below((max - min + 1) as u32));
                object.value.put("size", Some(size.into()));
            }
        }
    }

    /// Whether a pool's pods could go to another that is not among those leaving.
    pub(crate) fn has_refuge(&self, id: &str, leaving: &[String]) -> bool {
        self.objects.borrow().iter().any(|(other, it)| {
            it.type_name == POOL
                && other != id
                && !leaving.contains(other)
                && !it.is_cordoned
                && !it.is_deleting
        })
    }

    fn junk<T>(&self) -> Answer<T> {
        Err(AdapterError::Inconclusive(refusal(
            200,
            "the reply is not JSON",
        )))
    }

    /// The status and the object's id.
    fn serve(&self, kind: &ResourceType, request: &Request) -> (u16, String) {
        let id = request.path.rsplit('/').next().unwrap().to_owned();
        let body = request
            .body
            .as_ref()
            .map(|it| Value::from_json(&serde_json::from_str(it).unwrap()).unwrap());
        if request.method == Method::Post {
            let mut value = body.unwrap();
            let is_namesake =
                |it: &Object| it.type_name == POOL && it.value.at("name") == value.at("name");
            if self.objects.borrow().values().any(is_namesake) {
                return (400, id);
            }
            value.put("project", adapter::project(kind).cloned());
            let id = self.add(&kind.name, value, true);
            self.oracle.borrow_mut().made.push(id.clone());
            let is_broken = self.strikes(12, "made broken");
            self.objects.borrow_mut().get_mut(&id).unwrap().is_broken = is_broken;
            return (200, id);
        }
        let (mut objects, now) = (self.objects.borrow_mut(), self.machine.now());
        let Some(object) = objects.get_mut(&id) else {
            return (404, id);
        };
        if object.busy_until > now {
            return (409, id);
        }
        object.busy_until = now + OPERATION;
        match body {
            None => object.is_deleting = true,
            // Nobody could tell that a password was dropped.
            Some(value) if value.at("password").is_none() && self.strikes(25, "write dropped") => {}
            Some(mut value) => {
                let password = value
                    .at("password")
                    .or(object.value.at("password"))
                    .cloned();
                value.put("password", password);
                object.value = value;
            }
        }
        (200, id)
    }
}

fn refusal(status: u16, message: &str) -> VendorError {
    VendorError {
        request: "a request".to_owned(),
        status: Some(status),
        message: message.to_owned(),
        request_id: None,
    }
}

#[async_trait(?Send)]
impl Cloud for Vendor {
    async fn read(&self, kind: &ResourceType, id: &str, depth: &Depth) -> Answer<Option<Observed>> {
        let object = match self.last_read.take() {
            Some((last, object)) if last == id => object,
            _ => self.reread(kind, id, depth).await?,
        };
        self.last_read
            .replace(Some((id.to_owned(), object.clone())));
        Ok(object)
    }

    async fn reread(&self, kind: &ResourceType, id: &str, _: &Depth) -> Answer<Option<Observed>> {
        self.catch_up();
        if self.strikes(60, "junk") {
            return self.junk();
        }
        let now = self.machine.now();
        let Some(mut object) = self
            .objects
            .borrow()
            .get(id)
            .filter(|it| it.visible_at <= now)
            .cloned()
        else {
            return Ok(None);
        };
        // Some junk gets past the host's own checks, and looks like an object or like its absence.
        if self
            .honest_reads
            .replace(self.honest_reads.get().saturating_sub(1))
            == 0
            && self.strikes(25, "lie")
        {
            self.honest_reads.set(12);
            match self.machine.one_in(2) {
                true => return Ok(None),
                false => object.value.put("machine", Some("garbled".into())),
            }
        }
        object.value.put("password", None);
        let health = match object {
            Object {
                is_deleting: true, ..
            } => Health::Settling("deleting".to_owned()),
            _ if object.busy_until > now => Health::Settling("busy".to_owned()),
            Object {
                is_broken: true, ..
            } => Health::Failed("out of stock".to_owned()),
            _ => Health::Ready,
        };
        let parent = kind.schema.parent.as_ref().map(|_| "cluster".to_owned());
        Ok(Some(Observed {
            id: id.to_owned(),
            parent,
            value: Arc::new(object.value),
            health,
            raw: "".into(),
        }))
    }

    async fn find(&self, kind: &ResourceType, value: &Value) -> Answer<Vec<String>> {
        self.catch_up();
        if self.strikes(60, "junk") {
            return self.junk();
        }
        let (objects, now) = (self.objects.borrow(), self.machine.now());
        let found = objects.iter().filter(|(_, it)| {
            (&it.type_name, it.value.at("name"), it.value.at("project"))
                == (&kind.name, value.at("name"), adapter::project(kind))
                && it.visible_at <= now
        });
        Ok(found.map(|(id, _)| id.clone()).collect())
    }

    async fn upgrade(&self, _: &ResourceType, _: u32, stored: &Value) -> Answer<Value> {
        Ok(stored.clone())
    }

    async fn check(&self, _: &ResourceType, _: &Write) -> Answer<MaybeDelayed<Verdict>> {
        Ok(self.in_its_time(Verdict::default()))
    }

    async fn translate(
        &self,
        kind: &ResourceType,
        write: &Write,
    ) -> Answer<MaybeDelayed<Vec<Call>>> {
        Ok(self.in_its_time(adapter::translate(kind, write)))
    }

    async fn take_turn(&self, _: &ResourceType) -> bool {
        let waits = self.strikes(12, "rate limited");
        if waits {
            self.machine.pass(Duration::from_secs(20));
            self.autoscale();
        }
        waits
    }

    async fn send(&self, kind: &ResourceType, admitted: Admitted) -> Result<Response, SendError> {
        let request = &admitted.call().request;
        breathe().await;
        self.catch_up();
        self.machine.say(format!(
            "  {request} {}",
            request.body.as_deref().unwrap_or_default()
        ));
        self.oracle.borrow().check_write(self, request);
        if self.strikes(5, "throttled") {
            self.autoscale();
            return Err(SendError::Throttled(
                "slow down".to_owned(),
                Some(Duration::from_secs(1)),
            ));
        }
        if self.strikes(20, "request lost") {
            return Err(SendError::Ambiguous("timed out".to_owned()));
        }
        let (status, body) = match self.strikes(20, "write refused") {
            true => (400, String::new()),
            false => self.serve(kind, request),
        };
        breathe().await;
        match self.strikes(12, "reply lost") {
            true => Err(SendError::Ambiguous("connection reset".to_owned())),
            false => Ok(Response {
                status,
                headers: Vec::new(),
                body,
            }),
        }
    }

    async fn replied(
        &self,
        _: &ResourceType,
        _: Option<&str>,
        _: &Request,
        response: &Response,
    ) -> Answer<Progress> {
        let outcome = match response.status {
            200 => Outcome::Poll(response.body.clone()),
            409 => Outcome::Busy("another operation is running".to_owned()),
            status => Outcome::Failed(refusal(status, "refused")),
        };
        Ok(Progress {
            id: Some(response.body.clone()),
            outcome,
        })
    }

    async fn resumed(&self, _: &ResourceType, id: &str) -> Answer<Progress> {
        if self.strikes(30, "junk") {
            return self.junk();
        }
        let is_running = self
            .objects
            .borrow()
            .get(id)
            .is_some_and(|it| it.busy_until > self.machine.now());
        let outcome = if is_running {
            Outcome::Poll(id.to_owned())
        } else {
            Outcome::Done
        };
        Ok(Progress { id: None, outcome })
    }
}

pub(crate) struct Kubernetes(pub Rc<Vendor>);

#[derive(Clone)]
struct NodesOf(Rc<Vendor>, String);

impl NodesOf {
    async fn with<T: Default>(
        &self,
        change: impl FnOnce(&mut Object) -> T,
    ) -> Result<T, NodesError> {
        breathe().await;
        Ok(self
            .0
            .objects
            .borrow_mut()
            .get_mut(&self.1)
            .map(change)
            .unwrap_or_default())
    }
}

#[async_trait(?Send)]
impl Nodes for Kubernetes {
    async fn locate(
        &self,
        _: &ResourceType,
        pool: &Observed,
    ) -> Result<Box<dyn PoolNodes>, NodesError> {
        Ok(Box::new(NodesOf(self.0.clone(), pool.id.clone())))
    }
}

#[async_trait(?Send)]
impl PoolNodes for NodesOf {
    fn narrow(&mut self, _: Vec<String>) {
        unreachable!("the model's calls name no nodes");
    }

    async fn count_ready(&self) -> Result<u64, NodesError> {
        self.with(|pool| size(&pool.value) as u64).await
    }

    async fn has_refuge(&self, leaving: &[String]) -> Result<bool, NodesError> {
        Ok(self.0.has_refuge(&self.1, leaving))
    }

    async fn survey(&self, _: &Outlook<'_>) -> Result<Survey, NodesError> {
        Ok(Survey {
            node_count: self.count_ready().await? as usize,
            ..Survey::default()
        })
    }

    async fn first_stranded(&self) -> Result<Option<(String, String)>, NodesError> {
        Ok(None)
    }

    async fn cordon(&self) -> Result<(), NodesError> {
        self.0.oracle.borrow().check_removal(&self.0, &self.1);
        self.with(|pool| pool.is_cordoned = true).await
    }

    async fn reserve(&self) -> Result<(), NodesError> {
        Ok(())
    }

    async fn unreserve(&self) -> Result<(), NodesError> {
        Ok(())
    }

    async fn uncordon(&self) -> Result<(), NodesError> {
        self.with(|pool| (pool.is_cordoned, pool.has_pods) = (false, true))
            .await
    }

    async fn begin_drain<'n>(
        &'n self,
        _: &BTreeMap<String, u32>,
    ) -> Result<Box<dyn Drain + 'n>, NodesError> {
        Ok(Box::new(self.clone()))
    }
}

#[async_trait(?Send)]
impl Drain for NodesOf {
    fn goals(&self) -> BTreeMap<String, u32> {
        BTreeMap::new()
    }

    fn unmanaged(&self) -> Vec<String> {
        Vec::new()
    }

    fn nodes_drained(&self) -> (usize, usize) {
        (0, 1)
    }

    async fn step(&mut self) -> Result<DrainProgress, NodesError> {
        if self.0.oracle.borrow().flags.budget_is_spent {
            self.0.machine.pass(Duration::from_secs(600));
            return Ok(DrainProgress::Blocked(
                "a budget allows no eviction".to_owned(),
            ));
        }
        if self.with(|pool| std::mem::take(&mut pool.has_pods)).await? {
            self.0.machine.note("pool drained");
        }
        Ok(DrainProgress::Done)
    }
}
