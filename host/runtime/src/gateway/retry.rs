//! Repeating a request that does no harm, by the engine's rules for what is temporary.

use std::time::Duration;

use http::header::RETRY_AFTER;
use trueup_engine::retry::{self as rules, RETRIES, RETRIES_WHEN_THROTTLED};

use super::Purpose;
use super::link::{Failure, Reply};

/// The pause before retry number `retry`, counted from 0.
pub(crate) fn backoff(retry: u32) -> Duration {
    rules::backoff(retry, fastrand::f64())
}

/// The retries of one request.
pub(super) struct Retries {
    purpose: Purpose,
    made: u32,
}

impl Retries {
    pub(super) fn new(purpose: Purpose) -> Self {
        Self { purpose, made: 0 }
    }

    /// Whether to send it again, having waited if so.
    pub(super) async fn again(&mut self, result: &Result<Reply, Failure>) -> bool {
        let Some(pause) = self.pause(result) else {
            return false;
        };
        self.made += 1;
        tokio::time::sleep(pause).await;
        true
    }

    pub(super) fn were_needed(&self) -> bool {
        self.made > 0
    }

    /// Only the engine repeats a write, since it has to be translated again.
    fn pause(&self, result: &Result<Reply, Failure>) -> Option<Duration> {
        let allowed = match result {
            _ if self.purpose == Purpose::Write => 0,
            Ok(reply) if reply.status == 429 => RETRIES_WHEN_THROTTLED,
            Ok(reply) if rules::is_passing_status(reply.status) => RETRIES,
            Err(Failure::Unreachable(_) | Failure::Interrupted(_)) => RETRIES,
            _ => 0,
        };
        let asked = result.as_ref().ok().and_then(retry_after);
        rules::pause(self.made, allowed, asked, fastrand::f64())
    }
}

pub(super) fn retry_after(reply: &Reply) -> Option<Duration> {
    let text = reply.headers.get(RETRY_AFTER)?.to_str().ok()?;
    text.parse().map(Duration::from_secs).ok().or_else(|| {
        let date = jiff::fmt::rfc2822::parse(text).ok()?.timestamp();
        date.duration_since(jiff::Timestamp::now()).try_into().ok()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reply(status: u16, retry_after: &str) -> Result<Reply, Failure> {
        Ok(Reply {
            status,
            headers: FromIterator::from_iter([(RETRY_AFTER, retry_after.parse().unwrap())]),
            body: String::new(),
        })
    }

    #[test]
    fn a_write_is_never_repeated_here() {
        for (result, read, write) in [
            (reply(429, ""), true, false),
            (Err(Failure::Unreachable(String::new())), true, false),
            (reply(503, ""), true, false),
            (Err(Failure::Interrupted(String::new())), true, false),
            (Err(Failure::Unusable(String::new())), false, false),
            (reply(404, ""), false, false),
        ] {
            let repeats = |purpose| Retries::new(purpose).pause(&result).is_some();
            assert_eq!(
                (repeats(Purpose::Read), repeats(Purpose::Write)),
                (read, write)
            );
        }
    }

    #[test]
    fn retry_after_is_honoured_within_bounds() {
        let mut retries = Retries::new(Purpose::Read);
        assert_eq!(retries.pause(&reply(429, "7")).unwrap().as_secs(), 7);
        assert_eq!(retries.pause(&reply(429, "86400")), None);
        let far_off = reply(429, "Fri, 01 Jan 2100 00:00:00 GMT");
        assert_eq!(retries.pause(&far_off), None);
        retries.made = RETRIES_WHEN_THROTTLED;
        assert_eq!(retries.pause(&reply(429, "7")), None);
    }
}
