//! When a request is sent again, and after how long.

use std::time::Duration;

use http::header::RETRY_AFTER;

use super::Purpose;
use super::link::{Failure, Reply};

const RETRIES: u32 = 4;
/// Enough to outlast a quota that is counted by the minute.
const RETRIES_WHEN_THROTTLED: u32 = 8;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// A server that asks for more is not waited for, and its reply is reported.
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(120);

/// The pause before retry number `retry`, counted from 0: tripling, with jitter.
pub(crate) fn backoff(retry: u32) -> Duration {
    let ceiling = FIRST_PAUSE.saturating_mul(3_u32.saturating_pow(retry));
    (ceiling.min(LONGEST_PAUSE)).mul_f64(0.5 + fastrand::f64() / 2.0)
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

    /// A write is repeated only when it certainly took no effect.
    fn pause(&self, result: &Result<Reply, Failure>) -> Option<Duration> {
        let harmless = self.purpose != Purpose::Write;
        let allowed = match result {
            Ok(reply) if reply.status == 429 => RETRIES_WHEN_THROTTLED,
            Ok(reply) if harmless && matches!(reply.status, 408 | 500 | 502..) => RETRIES,
            Err(Failure::Unreachable(_)) => RETRIES,
            Err(Failure::Interrupted(_)) if harmless => RETRIES,
            _ => 0,
        };
        let asked = result.as_ref().ok().and_then(retry_after);
        let asked = asked.unwrap_or_default();
        (self.made < allowed && asked <= LONGEST_RETRY_AFTER).then(|| {
            // After a stated wait, only enough is added to spread the waiting requests out.
            asked + backoff(if asked.is_zero() { self.made } else { 0 })
        })
    }
}

fn retry_after(reply: &Reply) -> Option<Duration> {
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
    fn a_write_that_may_have_arrived_is_never_repeated() {
        for (result, read, write) in [
            (reply(429, ""), true, true),
            (Err(Failure::Unreachable(String::new())), true, true),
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
