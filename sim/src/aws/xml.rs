//! Replies of the Query APIs, which take forms and answer in XML.

use serde_json::{Value, json};

use crate::http::Reply;

const REQUEST_ID: &str = "00000000-0000-4000-8000-000000000000";

/// EC2 has a dialect of its own.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    Query,
    Ec2,
}

impl Dialect {
    pub(super) fn of(service: &str) -> Self {
        match service {
            "ec2" => Self::Ec2,
            _ => Self::Query,
        }
    }

    pub(super) fn answer(self, action: &str, mut result: Value) -> Reply {
        if self == Self::Ec2 {
            result["requestId"] = REQUEST_ID.into();
        } else {
            result = json!({
                format!("{action}Result"): result,
                "ResponseMetadata": { "RequestId": REQUEST_ID },
            });
        }
        self.reply(200, &format!("{action}Response"), &result)
    }

    pub(super) fn error(self, status: u16, code: &str, message: &str) -> Reply {
        let mut error = json!({ "Code": code, "Message": message });
        if self == Self::Ec2 {
            let body = json!({ "Errors": { "Error": error }, "RequestID": REQUEST_ID });
            return self.reply(status, "Response", &body);
        }
        error["Type"] = if status < 500 { "Sender" } else { "Receiver" }.into();
        let body = json!({ "Error": error, "RequestId": REQUEST_ID });
        self.reply(status, "ErrorResponse", &body)
    }

    fn reply(self, status: u16, root: &str, body: &Value) -> Reply {
        Reply::text(status, "text/xml", self.element(root, body))
    }

    fn element(self, name: &str, value: &Value) -> String {
        let item = if self == Self::Ec2 { "item" } else { "member" };
        let inner: String = match value {
            Value::Null => return String::new(),
            Value::Object(members) => (members.iter())
                .map(|(name, member)| self.element(name, member))
                .collect(),
            Value::Array(items) => items.iter().map(|it| self.element(item, it)).collect(),
            Value::String(text) => (text.replace('&', "&amp;"))
                .replace('<', "&lt;")
                .replace('>', "&gt;"),
            scalar => scalar.to_string(),
        };
        format!("<{name}>{inner}</{name}>")
    }
}
