//! A recording keeps nothing of a kubeconfig but its server's address. A replay makes one up.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value as Json;
use url::{Position, Url};

use super::masks::texts_in;

const PLAIN: &str = "{{kubeconfig:";
const ENCODED: &str = "{{base64-kubeconfig:";
const END: &str = "}}";

pub(super) struct Kubeconfig {
    pub(super) server: String,
    /// Its tokens, keys and certificates, which other replies may repeat.
    pub(super) credentials: Vec<String>,
    is_encoded: bool,
}

impl Kubeconfig {
    /// As YAML or JSON, plain or in base64.
    pub(super) fn in_text(text: &str) -> Option<Self> {
        let decoded = BASE64_STANDARD.decode(text.trim()).ok();
        let decoded = decoded.and_then(|bytes| String::from_utf8(bytes).ok());
        let plain = decoded.as_deref().unwrap_or(text);
        if !(plain.contains("clusters") && plain.contains("server")) {
            return None;
        }
        Some(Self {
            is_encoded: decoded.is_some(),
            ..Self::in_json(&serde_saphyr::from_str(plain).ok()?)?
        })
    }

    pub(super) fn in_json(json: &Json) -> Option<Self> {
        let server = Url::parse(json["clusters"][0]["cluster"]["server"].as_str()?).ok()?;
        let rest = &server[Position::BeforeHost..Position::AfterPath];
        let users = json["users"].as_array().into_iter().flatten();
        let credentials = users.flat_map(|user| {
            [
                "token",
                "password",
                "client-key-data",
                "client-certificate-data",
            ]
            .into_iter()
            .flat_map(|key| texts_in(&user["user"][key]))
        });
        Some(Self {
            server: format!("{}://{}", server.scheme(), rest.trim_end_matches('/')),
            credentials: credentials.map(str::to_owned).collect(),
            is_encoded: false,
        })
    }

    pub(super) fn placeholder(&self) -> String {
        let start = if self.is_encoded { ENCODED } else { PLAIN };
        format!("{start}{}{END}", self.server)
    }
}

/// A kubeconfig with a worthless token, if this is the placeholder of one.
pub(super) fn stand_in(placeholder: &str) -> Option<String> {
    let server = |start| placeholder.strip_prefix(start)?.strip_suffix(END);
    let encoded = || Some(BASE64_STANDARD.encode(for_server(server(ENCODED)?)));
    server(PLAIN).map(for_server).or_else(encoded)
}

/// In the layout that vendors use, since an adapter may read it line by line.
fn for_server(server: &str) -> String {
    let data = BASE64_STANDARD.encode("replayed");
    format!(
        "\
apiVersion: v1
kind: Config
clusters:
- name: replayed
  cluster:
    server: {server}
    certificate-authority-data: {data}
users:
- name: replayed
  user:
    token: replayed-token
    client-certificate-data: {data}
    client-key-data: {data}
contexts:
- name: replayed
  context:
    cluster: replayed
    user: replayed
current-context: replayed
"
    )
}
