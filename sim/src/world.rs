//! One request's way through faults, the vendor and the log.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::cloud::{Cause, Cloud};
use crate::fault::{Fault, FaultKind, Target};
use crate::forgery;
use crate::http::{Reply, Request};
use crate::log::{Exchange, Log};
use crate::vendor::{Trouble, Vendor};

/// When a hook runs, relative to its write request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// The request is then dropped, without effect.
    Before,
    /// The request has been accepted, and its reply is then lost.
    After,
}

pub(crate) type Callback = Box<dyn FnOnce() + Send>;

pub(crate) struct Hook {
    /// Only writes with this method, and this text in their path, count.
    pub only: Option<(String, String)>,
    /// Counts down; the write that finds 1 here is the one.
    pub writes_left: usize,
    pub moment: Moment,
    pub callback: Callback,
}

pub(crate) struct World {
    pub cloud: Cloud,
    pub log: Log,
    pub faults: Vec<Fault>,
    pub hook: Option<Hook>,
}

#[derive(Clone)]
pub(crate) struct Shared(pub Arc<Mutex<World>>);

impl Shared {
    /// The world as it is now, with every operation that is due completed.
    pub(crate) fn lock(&self) -> MutexGuard<'_, World> {
        let mut world = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        world.cloud.catch_up();
        world
    }
}

/// What the server is to do about a request.
pub(crate) struct Served {
    /// `None` drops the connection.
    pub reply: Option<Reply>,
    /// To be run first, with the world unlocked.
    pub callback: Option<Callback>,
}

/// The vendor's answer, if it saw the request, and what becomes of it.
#[derive(Default)]
struct Answer {
    reply: Option<Reply>,
    lost: bool,
    faulted: bool,
    forged: bool,
}

impl World {
    pub(crate) fn serve(&mut self, vendor: &dyn Vendor, request: Request) -> io::Result<Served> {
        let write = vendor.is_write(&request);
        let hook = self.hook.take_if(|hook| {
            let counts = write
                && (hook.only.as_ref()).is_none_or(|(method, part)| {
                    request.method == *method && request.path.contains(part)
                });
            hook.writes_left = hook.writes_left.saturating_sub(counts.into());
            counts && hook.writes_left == 0
        });
        let answer = match &hook {
            Some(Hook {
                moment: Moment::Before,
                ..
            }) => Answer::default(),
            _ => self.answer(vendor, &request, write),
        };
        self.cloud.save()?;
        self.log.push(Exchange {
            vendor: vendor.name(),
            method: request.method,
            path: request.path,
            query: request.query,
            request_body: request.body,
            status: answer.reply.as_ref().map_or(0, |reply| reply.status),
            response_body: answer
                .reply
                .as_ref()
                .map(|reply| reply.body.clone())
                .unwrap_or_default(),
            faulted: answer.faulted || hook.is_some(),
            forged: answer.forged,
            write,
        })?;
        Ok(Served {
            reply: answer.reply.filter(|_| !answer.lost && hook.is_none()),
            callback: hook.map(|hook| hook.callback),
        })
    }

    fn answer(&mut self, vendor: &dyn Vendor, request: &Request, write: bool) -> Answer {
        let Self { cloud, faults, .. } = self;
        let path = format!("/{}{}", vendor.name(), request.path);
        let target = Target {
            method: &request.method,
            path: &path,
            write,
        };
        let mut cause = Cause {
            lags: faults.iter().any(Fault::delays_reads),
            ..Cause::default()
        };
        let mut answer = Answer::default();
        let mut stale = None;
        // A fault on a write is spent only if the vendor accepts that write.
        let mut on_write = Vec::new();
        let mut on_reply = Vec::new();
        let handle = |cloud: &mut Cloud| {
            vendor
                .handle(cloud, request)
                .unwrap_or_else(|refusal| refusal)
        };

        for fault in faults {
            if !fault.hits(&target, &mut cloud.random) {
                continue;
            }
            let refusal = match fault.kind() {
                FaultKind::RateLimit { retry_after } => {
                    let reply = vendor.refuse(cloud, request, Trouble::RateLimit);
                    Some(reply.with_header("retry-after", retry_after.to_string()))
                }
                FaultKind::ServerError { status } => {
                    Some(vendor.refuse(cloud, request, Trouble::Server(*status)))
                }
                FaultKind::Busy => Some(vendor.refuse(cloud, request, Trouble::Busy)),
                FaultKind::ErrorPage => Some(Reply::text(
                    502,
                    "text/html",
                    forgery::page("502 Bad Gateway"),
                )),
                FaultKind::JunkReply { body } => {
                    let truth = (!write).then(|| cloud.read_fresh(handle));
                    answer.forged = true;
                    Some(body.reply(truth.as_ref()))
                }
                FaultKind::ForeignNotFound { body } => {
                    answer.forged = true;
                    Some(body.reply())
                }
                FaultKind::JunkAfterWrite { .. } | FaultKind::ShortList { .. } => {
                    on_reply.push(fault);
                    continue;
                }
                FaultKind::Reset => None,
                FaultKind::ExpireTokens => {
                    cloud.expire_tokens();
                    answer.faulted = true;
                    fault.spend();
                    continue;
                }
                FaultKind::StaleRead => {
                    stale = Some(fault);
                    continue;
                }
                kind @ (FaultKind::IgnoreField { .. }
                | FaultKind::LostReply
                | FaultKind::FailOperation
                | FaultKind::HangOperation) => {
                    if let FaultKind::IgnoreField { field } = kind {
                        cause.ignored.push(field.clone());
                    }
                    cause.fails |= *kind == FaultKind::FailOperation;
                    cause.hangs |= *kind == FaultKind::HangOperation;
                    answer.lost |= *kind == FaultKind::LostReply;
                    on_write.push(fault);
                    continue;
                }
            };
            fault.spend();
            return Answer {
                reply: refusal,
                lost: false,
                faulted: true,
                ..answer
            };
        }

        let mut reply = if write {
            cause.request = cloud.serial();
            cloud.caused_by(cause, handle)
        } else if let Some(fault) = stale {
            let (reply, hid_a_write) = cloud.read_stale(handle);
            if hid_a_write {
                fault.spend();
                answer.faulted = true;
            }
            reply
        } else {
            cloud.read_fresh(handle)
        };
        if reply.status < 400 {
            answer.faulted |= !on_write.is_empty();
            on_write.into_iter().for_each(Fault::spend);
        } else {
            answer.lost = false;
        }
        for fault in on_reply {
            let forged = match fault.kind() {
                FaultKind::JunkAfterWrite { body } if reply.status < 400 => {
                    Some(body.reply(Some(&reply)))
                }
                FaultKind::ShortList { without } => forgery::shortened(cloud, &reply, without),
                _ => None,
            };
            if let Some(forged) = forged {
                fault.spend();
                (reply, answer.faulted, answer.forged) = (forged, true, true);
            }
        }
        Answer {
            reply: Some(reply),
            ..answer
        }
    }
}
