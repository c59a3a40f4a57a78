//! Access tokens that the vendors' token endpoints hand out.

use std::time::Duration;

use serde_json::Value;

use super::Cloud;

const TOKENS: &str = "_tokens";

impl Cloud {
    /// A new token for `vendor`, and how long it lasts.
    pub(crate) fn issue_token(&mut self, vendor: &str) -> (String, Duration) {
        let token = format!("sim-{vendor}-{}", self.uuid());
        let lifetime = self.options.token_lifetime;
        let expiry = self.now.as_duration().as_secs_f64() + lifetime.as_secs_f64();
        self.put(&format!("{TOKENS}/{vendor}/{token}"), expiry.into());
        (token, lifetime)
    }

    /// Whether `token` was issued for `vendor` and has not expired.
    pub(crate) fn accepts_token(&self, vendor: &str, token: &str) -> bool {
        let expiry = self
            .get(&format!("{TOKENS}/{vendor}/{token}"))
            .and_then(Value::as_f64);
        expiry.is_some_and(|expiry| self.now.as_duration().as_secs_f64() < expiry)
    }

    pub(crate) fn expire_tokens(&mut self) {
        self.remove(TOKENS);
    }
}
