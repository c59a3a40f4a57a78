//! Where a cloud's tokens come from.

use http::Method;
use serde::Deserialize;
use tokio::sync::OnceCell;
use url::Url;

use super::TOKEN_URLS;
use crate::adapters::{AdapterError, ProviderProblem, Settings};
use crate::gateway::Link;
use crate::gateway::auth::token::{ask, bodiless};

const METADATA: &str = "metadata/endpoints?api-version=2022-09-01";

pub(super) struct Cloud {
    /// Ends with `/`.
    pub(super) resource_manager: Url,
    /// Known from the start, unless `metadata_host` has to be asked.
    login: OnceCell<String>,
}

impl Cloud {
    pub(super) fn new(
        settings: &Settings,
        resource_manager: &Url,
    ) -> Result<Self, ProviderProblem> {
        let [public, government, china] = TOKEN_URLS;
        let environment = settings.text("environment").unwrap_or("public");
        let login = match environment.to_ascii_lowercase().as_str() {
            _ if settings.text("metadata_host").is_some() => None,
            "public" | "global" => Some(public),
            "usgovernment" => Some(government),
            "china" => Some(china),
            _ => {
                let help = "use public, usgovernment or china, or set `metadata_host`".to_owned();
                let problem =
                    ProviderProblem::new(format!("{environment:?} is not an Azure cloud"));
                return Err(problem.at("environment").help(help));
            }
        };
        Ok(Self {
            resource_manager: resource_manager.clone(),
            login: OnceCell::new_with(login.map(str::to_owned)),
        })
    }

    pub(super) async fn token_url(&self, link: &Link, tenant: &str) -> Result<Url, AdapterError> {
        let login = self
            .login
            .get_or_try_init(|| self.ask_metadata(link))
            .await?;
        let login = login.trim_end_matches('/');
        Url::parse(&format!("{login}/{tenant}/oauth2/v2.0/token")).map_err(invalid)
    }

    async fn ask_metadata(&self, link: &Link) -> Result<String, AdapterError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Metadata {
            resource_manager: Option<String>,
            authentication: Authentication,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Authentication {
            login_endpoint: String,
        }

        let url = self.resource_manager.join(METADATA).map_err(invalid)?;
        let metadata: Metadata = ask(link, &bodiless(Method::GET, url)).await?.parse(link)?;
        // Requests are vetted before this is asked, so they cannot follow it elsewhere.
        if let Some(named) = metadata.resource_manager
            && Url::parse(&named).map_err(invalid)?.origin() != self.resource_manager.origin()
        {
            let problem = format!(
                "`metadata_host` says that its resource manager is {named}; set it to that host"
            );
            return Err(AdapterError::Credentials(
                link.redactor().printable(&problem),
            ));
        }
        Ok(metadata.authentication.login_endpoint)
    }
}

fn invalid(error: url::ParseError) -> AdapterError {
    AdapterError::Credentials(format!("the cloud's metadata holds a bad URL: {error}"))
}
