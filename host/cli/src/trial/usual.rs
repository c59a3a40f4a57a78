//! The usual form of the attributes that clusters most often read from blocks with no adapter.
//! Any other attribute is guessed from its name.

use serde_json::{Value as Json, json};
use trueup_config::{Skipped, stand_in};

/// The simulator's.
const GOOGLE_PROJECT: &str = "sim-project";
const AWS_ACCOUNT: &str = "123456789012";
const NIL_UUID: &str = "00000000-0000-0000-0000-000000000000";
const TIME: &str = "2030-01-01T00:00:00Z";

pub(crate) fn attributes(block: &Skipped) -> Json {
    let address = block.address;
    let (provider, kind) = address
        .type_name
        .split_once('_')
        .unwrap_or((&address.type_name, ""));
    let block = Block {
        skipped: block,
        seed: address.to_string(),
    };
    match provider {
        "random" => random(kind, &block),
        "google" | "google-beta" => google(kind, &block),
        "aws" => aws(kind, &block),
        "azurerm" => azure(kind, &block),
        "ionoscloud" if kind == "lan" => json!({ "id": "1" }),
        "ovh" if kind == "cloud_project_network_private" => ovh_network(&block),
        "terraform" if kind == "data" => json!({ "output": block.argument("input") }),
        "time" => json!({ "id": TIME, "rfc3339": TIME, "unix": 1_893_456_000 }),
        "http" => {
            let address = stand_in::guess("ip", &block.seed).to_json();
            json!({ "body": address, "response_body": address, "status_code": 200 })
        }
        _ => json!({}),
    }
}

struct Block<'a> {
    skipped: &'a Skipped<'a>,
    seed: String,
}

impl Block<'_> {
    fn argument(&self, name: &str) -> Json {
        (self.skipped.argument)(name).unwrap_or_default()
    }

    fn text(&self, name: &str, otherwise: &str) -> String {
        self.argument(name).as_str().unwrap_or(otherwise).to_owned()
    }

    fn number(&self, name: &str) -> Option<u64> {
        let value = self.argument(name);
        value.as_u64().or_else(|| value.as_str()?.parse().ok())
    }

    fn name(&self) -> String {
        self.text("name", &stand_in::text(&self.seed))
    }

    /// Hexadecimal digits that change with `keepers`, as a random resource's result does.
    fn digits(&self, length: u64) -> String {
        let seed = format!("{}{}", self.seed, self.argument("keepers"));
        let parts = (0..).map(|round| stand_in::text(&format!("{seed}{round}")));
        let digits = parts.flat_map(|text| text.into_bytes().split_off(stand_in::MARK.len() + 1));
        digits
            .take(length.min(4096) as usize)
            .map(char::from)
            .collect()
    }
}

/// These have the length and range that were asked for, since they often end up in names.
fn random(kind: &str, block: &Block) -> Json {
    let number = || u64::from_str_radix(&block.digits(8), 16).unwrap_or_default();
    match kind {
        "id" => {
            let (prefix, bytes) = (block.text("prefix", ""), block.number("byte_length"));
            let hex = block.digits(bytes.unwrap_or(4).saturating_mul(2));
            let short = &hex[..(hex.len() * 2).div_ceil(3)];
            let decimal = u64::from_str_radix(&hex[..hex.len().min(16)], 16).unwrap_or_default();
            json!({
                "id": short, "hex": format!("{prefix}{hex}"), "dec": format!("{prefix}{decimal}"),
                "b64_url": format!("{prefix}{short}"), "b64_std": format!("{prefix}{short}"),
            })
        }
        "string" | "password" => {
            let digits = block.digits(block.number("length").unwrap_or(8));
            let letter = |digit: char| char::from(b'a' + digit.to_digit(16).unwrap_or(0) as u8);
            let mut result: String = digits.chars().map(letter).collect();
            if kind == "password" && result.len() > 4 {
                result.replace_range(..4, "Sa1!");
            }
            json!({ "id": result, "result": result })
        }
        "integer" => {
            let (least, most) = (block.number("min").unwrap_or(0), block.number("max"));
            let choices = most
                .unwrap_or(least)
                .saturating_sub(least)
                .saturating_add(1);
            let result = least + number() % choices;
            json!({ "id": result.to_string(), "result": result })
        }
        "pet" => {
            let (prefix, separator) = (block.text("prefix", ""), block.text("separator", "-"));
            let digits = block.digits(4);
            let words = [&prefix, "stand", "in", &digits];
            let words: Vec<_> = words.into_iter().filter(|it| !it.is_empty()).collect();
            json!({ "id": words.join(&separator) })
        }
        "uuid" => {
            let result = stand_in::uuid(&block.digits(8));
            json!({ "id": result, "result": result })
        }
        "shuffle" => {
            let Json::Array(input) = block.argument("input") else {
                return json!({});
            };
            let count = block
                .number("result_count")
                .map_or(input.len(), |it| it.min(4096) as usize);
            json!({ "result": input.iter().cycle().take(count).collect::<Vec<_>>() })
        }
        _ => json!({}),
    }
}

fn google(kind: &str, block: &Block) -> Json {
    let project = block.text("project", GOOGLE_PROJECT);
    let region = block.text("region", "us-central1");
    let at = |place: &str| {
        let (name, id) = (block.name(), format!("projects/{project}/{place}"));
        let link = format!("https://www.googleapis.com/compute/v1/{id}/{name}");
        json!({ "name": name, "id": format!("{id}/{name}"), "self_link": link })
    };
    let account = |name: &str| {
        let email = format!("{name}@{project}.iam.gserviceaccount.com");
        let id = format!("projects/{project}/serviceAccounts/{email}");
        json!({ "email": email, "member": format!("serviceAccount:{email}"), "id": id, "name": id })
    };
    let mut usual = match kind {
        "compute_network" => at("global/networks"),
        "compute_subnetwork" => at(&format!("regions/{region}/subnetworks")),
        "compute_resource_policy" => at(&format!("regions/{region}/resourcePolicies")),
        "pubsub_topic" => at("topics"),
        "kms_key_ring" => at(&format!(
            "locations/{}/keyRings",
            block.text("location", &region)
        )),
        "kms_crypto_key" => {
            let ring = format!("projects/{project}/locations/{region}/keyRings/stand-in");
            json!({ "id": format!("{}/cryptoKeys/{}", block.text("key_ring", &ring), block.name()) })
        }
        "service_account" | "compute_default_service_account" | "project_service_identity" => {
            let name = block.text("account_id", &stand_in::text(&block.seed));
            account(name.split('@').next().unwrap_or_default())
        }
        "project" => {
            let id = block.text("project_id", GOOGLE_PROJECT);
            json!({ "project_id": id, "id": format!("projects/{id}"), "number": "123456789012" })
        }
        "tags_tag_key" | "tags_tag_value" => {
            let number = u64::from_str_radix(&block.digits(10), 16).unwrap_or_default();
            let collection = if kind == "tags_tag_key" {
                "tagKeys"
            } else {
                "tagValues"
            };
            json!({ "name": number.to_string(), "id": format!("{collection}/{number}") })
        }
        _ => json!({}),
    };
    usual["zone"] = format!("{region}-a").into();
    (usual["project"], usual["region"]) = (project.into(), region.into());
    usual
}

fn aws(kind: &str, block: &Block) -> Json {
    let region = "us-east-1";
    let id = |prefix: &str, index: usize| {
        let uuid = stand_in::uuid(&format!("{}{index}", block.seed));
        format!("{prefix}-{}{}", &uuid[..8], &uuid[27..])
    };
    let global = |resource: &str| {
        let name = block.name();
        let arn = format!("arn:aws:iam::{AWS_ACCOUNT}:{resource}/{name}");
        json!({ "id": name, "name": name, "arn": arn })
    };
    match kind {
        "vpc" | "default_vpc" => json!({ "id": id("vpc", 0) }),
        "subnet" | "default_subnet" => json!({ "id": id("subnet", 0) }),
        "subnets" | "subnet_ids" => json!({ "ids": ([0, 1, 2].map(|index| id("subnet", index))) }),
        "security_group" | "default_security_group" => json!({ "id": id("sg", 0) }),
        "ami" => json!({ "id": id("ami", 0), "image_id": id("ami", 0) }),
        "launch_template" => {
            json!({ "id": id("lt", 0), "latest_version": 1, "default_version": 1 })
        }
        "iam_role" => global("role"),
        "iam_user" => global("user"),
        "iam_policy" => global("policy"),
        "kms_key" => {
            let key = stand_in::uuid(&block.seed);
            let arn = format!("arn:aws:kms:{region}:{AWS_ACCOUNT}:key/{key}");
            json!({ "id": key, "key_id": key, "arn": arn })
        }
        "caller_identity" => json!({ "account_id": AWS_ACCOUNT, "id": AWS_ACCOUNT }),
        "partition" => json!({ "partition": "aws", "id": "aws", "dns_suffix": "amazonaws.com" }),
        "iam_session_context" => json!({ "issuer_arn": block.argument("arn") }),
        "region" => json!({ "name": region, "region": region, "id": region }),
        "availability_zones" => {
            json!({ "names": (["a", "b", "c"].map(|zone| format!("{region}{zone}"))) })
        }
        _ => json!({}),
    }
}

fn azure(kind: &str, block: &Block) -> Json {
    let (name, subscription) = (block.name(), format!("/subscriptions/{NIL_UUID}"));
    let group = |name: &str| format!("{subscription}/resourceGroups/{name}");
    let home = block.text("resource_group_name", stand_in::MARK);
    let within = |path: &str| format!("{}/providers/Microsoft.{path}/{name}", group(&home));
    let id = match kind {
        "client_config" | "subscription" => {
            return json!({ "id": subscription, "subscription_id": NIL_UUID });
        }
        "resource_group" => group(&name),
        "virtual_network" => within("Network/virtualNetworks"),
        "subnet" => {
            let network = block.text("virtual_network_name", stand_in::MARK);
            within(&format!("Network/virtualNetworks/{network}/subnets"))
        }
        "private_dns_zone" => within("Network/privateDnsZones"),
        "public_ip" => within("Network/publicIPAddresses"),
        "user_assigned_identity" => within("ManagedIdentity/userAssignedIdentities"),
        "log_analytics_workspace" => within("OperationalInsights/workspaces"),
        _ => within("Resources/standIns"),
    };
    json!({ "id": id, "name": name, "location": "westeurope", "resource_group_name": home })
}

/// Files pick the entry of their own region out of this list.
fn ovh_network(block: &Block) -> Json {
    let Json::Array(regions) = block.argument("regions") else {
        return json!({});
    };
    let entries = regions.iter().map(|region| {
        let id = stand_in::uuid(&format!("{}{region}", block.seed));
        json!({ "region": region, "status": "ACTIVE", "openstackid": id })
    });
    json!({ "regions_attributes": entries.collect::<Json>() })
}
