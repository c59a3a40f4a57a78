//! Reads a manifest, and checks all that the rest of the host takes for granted about one.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Deserialize;
use trueup_core::schema::{
    ChangeEffect, Discovery, Fields, Guard, Kind, MANIFEST_FORMAT, Manifest, NameSuffix, Omitted,
    Presence, ResourceSchema, Scheme, Service,
};

use crate::gateway::{auth, is_declarable_header, origin_of, template};

const MAX_BYTES: usize = 8 << 20;
const MAX_DEPTH: usize = 16;
const MAX_NAME_BYTES: usize = 128;

/// The manifest, or what is wrong with it.
pub(super) fn parse(text: &str) -> Result<Manifest, Vec<String>> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }

    if text.len() > MAX_BYTES {
        return Err(vec![format!("it is over {} MiB", MAX_BYTES >> 20)]);
    }
    let newer = |format| {
        vec![format!(
            "it has format {format}, and this trueup knows format {MANIFEST_FORMAT}"
        )]
    };
    let manifest: Manifest =
        serde_json::from_str(text).map_err(|error| match serde_json::from_str(text) {
            Ok(Versioned { format }) if format > MANIFEST_FORMAT => newer(format),
            _ => vec![error.to_string()],
        })?;
    if !(1..=MANIFEST_FORMAT).contains(&manifest.format) {
        return Err(newer(manifest.format));
    }
    let mut review = Review {
        manifest: &manifest,
        faults: Vec::new(),
    };
    review.require(!has_control_character(text), || {
        "it holds a control character".to_owned()
    });
    let least = manifest.least_format();
    let is_stated = manifest.format >= least || is_newer_only_by_single_blocks(&manifest);
    review.require(is_stated, || {
        format!("it uses members of format {least}, and states an older format")
    });
    review.access();
    review.types();
    match review.faults {
        faults if faults.is_empty() => Ok(manifest),
        faults => Err(faults),
    }
}

/// Format 1 never forbade a single embedded block, so released components may have one. They still
/// load, and only a resource that writes the block is refused.
fn is_newer_only_by_single_blocks(manifest: &Manifest) -> bool {
    let mut rest = manifest.clone();
    for schema in rest.resources.values_mut() {
        Arc::make_mut(schema).embedded.clear();
    }
    rest.least_format() <= manifest.format
}

/// An adapter's name has no `_`, so a type's first word says whose it is.
pub fn is_adapter_name(name: &str) -> bool {
    is_name(name) && !name.contains('_')
}

fn is_name(name: &str) -> bool {
    let plain = |c: u8| c.is_ascii_lowercase() || c.is_ascii_digit() || b"_-".contains(&c);
    name.len() <= MAX_NAME_BYTES
        && name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.bytes().all(plain)
}

/// Whether any string in this JSON has one, other than a line feed or a tab. Manifest text is
/// printed as it stands in plans, prompts and reference pages.
fn has_control_character(json: &str) -> bool {
    let is_control = |c: char| {
        matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
            || (c.is_control() && !matches!(c, '\n' | '\t'))
    };
    let unescaped = json.replace(r"\\", "");
    let mut escapes = unescaped.split('\\').skip(1);
    escapes.any(|escape| match escape.strip_prefix('u') {
        Some(digits) => (digits.get(..4))
            .and_then(|digits| char::from_u32(u32::from_str_radix(digits, 16).ok()?))
            .is_some_and(is_control),
        None => escape.starts_with(['b', 'f', 'r']),
    }) || (!json.is_ascii() && json.contains(|c: char| !c.is_ascii() && is_control(c)))
}

struct Review<'a> {
    manifest: &'a Manifest,
    faults: Vec<String>,
}

impl Review<'_> {
    fn require(&mut self, holds: bool, fault: impl FnOnce() -> String) {
        if !holds {
            self.faults.push(fault());
        }
    }

    fn setting(&mut self, name: &str) {
        let exists = (self.manifest.settings.iter()).any(|setting| setting.field.name == name);
        self.require(exists, || format!("there is no setting {name:?}"));
    }

    fn header(&mut self, name: &str) {
        self.require(is_declarable_header(name), || {
            format!("an adapter cannot set the header {name:?}")
        });
    }

    fn access(&mut self) {
        let manifest = self.manifest;
        for name in manifest.aliases.iter().chain([&manifest.name]) {
            self.require(is_adapter_name(name), || {
                format!("{name:?} is not a name of lower-case letters, digits and `-`")
            });
        }
        let fields = manifest.settings.iter().map(|it| it.field.clone());
        let fields = Fields::from(fields.collect::<Vec<_>>());
        self.fields("provider", None, &fields, 0);
        let files = manifest.config_file.iter().flat_map(|file| &file.paths);
        let variables = manifest.settings.iter().flat_map(|setting| &setting.env);
        self.one_line(files.chain(variables));

        // A default has no source to grant, and as a path it could name any file on the machine.
        for setting in manifest
            .settings
            .iter()
            .filter(|it| it.field.default.is_some())
        {
            self.require(!auth::is_secret(manifest, setting), || {
                format!("the secret {:?} has a default", setting.field.name)
            });
        }

        for (name, service) in &manifest.services {
            self.require(is_name(name), || format!("{name:?} cannot name a service"));
            self.service(service);
            self.actions(name, service);
        }
        for setting in &manifest.settings {
            let path = setting
                .argument
                .as_deref()
                .and_then(|it| it.split_once('.'));
            path.inspect(|(block, _)| self.setting(block));
            // The block that holds it is a setting of its own, which the adapter may see.
            let is_fit = path.is_some() && setting.hidden && !auth::is_secret(manifest, setting);
            self.require(setting.argument.is_none() || is_fit, || {
                let name = &setting.field.name;
                format!(
                    "{name:?} has an `argument`, so it must be hidden, in a block and no secret"
                )
            });
        }
        for scheme in manifest.schemes() {
            for url in auth::token_urls(scheme) {
                self.template(url);
            }
            for name in auth::members(scheme) {
                self.setting(name);
            }
            match scheme {
                Scheme::Header { header, .. } => self.header(header),
                Scheme::ClientCredentials {
                    token_url_setting: Some(name),
                    ..
                } => self.setting(name),
                Scheme::Aws {} => {
                    let sts = manifest.services.get(auth::aws::STS);
                    self.require(sts.is_some_and(|it| it.region_setting.is_some()), || {
                        "the AWS scheme needs a service \"sts\" that has regions".to_owned()
                    });
                }
                Scheme::Azure {} => {
                    self.require(manifest.services.contains_key(auth::azure::ARM), || {
                        "the Azure scheme needs a service \"arm\"".to_owned()
                    });
                }
                _ => {}
            }
        }
        self.require(manifest.limits.calls_per_lock > 0, || {
            "calls_per_lock is 0".to_owned()
        });
        self.require(manifest.limits.least_poll_millis <= 60_000, || {
            "least_poll_millis is over a minute".to_owned()
        });
    }

    /// These are shown one to a line when the user is asked to grant them.
    fn one_line<'t>(&mut self, texts: impl Iterator<Item = &'t String>) {
        for text in texts {
            self.require(!text.contains(char::is_control), || {
                format!("{text:?} is not one line")
            });
        }
    }

    fn template(&mut self, url: &str) {
        self.require(template::keeps_its_domain(url), || {
            format!("a placeholder in the host of {url:?} is not a whole label beneath its domain")
        });
        for name in template::placeholders(url) {
            self.public_setting(name);
        }
    }

    /// A URL is logged, and its host is told to the name servers.
    fn public_setting(&mut self, name: &str) {
        let manifest = self.manifest;
        let setting = manifest.settings.iter().find(|it| it.field.name == name);
        self.require(
            setting.is_some_and(|it| !auth::is_secret(manifest, it)),
            || format!("a URL goes by {name:?}, which is no setting, or is a secret"),
        );
    }

    fn actions(&mut self, name: &str, service: &Service) {
        let Some(actions) = &service.actions else {
            return;
        };
        self.one_line(actions.reads.iter());
        let auth = service.auth.as_ref().unwrap_or(&self.manifest.auth);
        if !auth.schemes.contains(&Scheme::Aws {}) {
            return;
        }
        // Beneath a path, a POST could be a write of an API that ignores the action's name.
        let mut urls = service.urls().chain(service.named_urls.values());
        let is_at_root = urls.all(|url| url.trim_end_matches('/').matches('/').count() <= 2);
        let is_known = auth::aws::ACTION_KEYS.contains(&actions.key.as_str());
        self.require(
            is_at_root && is_known && service.url_suffix.is_none(),
            || {
                format!(
                    "the service {name} has a path in its URL, or a `key` that AWS does not use"
                )
            },
        );
        for action in &actions.reads {
            self.require(auth::aws::is_named_as_read(action), || {
                format!("the action {action:?} is not one of AWS's reads")
            });
        }
    }

    fn service(&mut self, service: &Service) {
        for url in service.urls() {
            self.template(url);
        }
        let conditions = service.url_variants.iter().flat_map(|it| it.when.keys());
        for name in conditions.chain(&service.region_setting) {
            self.public_setting(name);
        }
        let variants = service.url_variants.iter().map(|variant| &variant.url);
        let left_to_user = service.base_url.is_empty() && service.url_setting.is_some();
        let base_url = (!left_to_user).then_some(&service.base_url);
        for url in service.named_urls.values().chain(base_url).chain(variants) {
            self.require(origin_of(url).is_some(), || {
                format!("{url:?} is not an HTTP URL")
            });
        }
        // A URL without a scheme is given one, so a default could reach an origin that is not listed.
        let setting = (self.manifest.settings.iter())
            .find(|setting| Some(&setting.field.name) == service.url_setting.as_ref());
        if let Some(url) = setting.and_then(|setting| setting.field.default.as_ref()?.as_str()) {
            let listed = service.named_urls.contains_key(url) || origin_of(url).is_some();
            self.require(listed, || format!("{url:?} is not an HTTP URL"));
        }
        let suffix = service.url_suffix.as_deref().unwrap_or("/");
        self.require(suffix.starts_with('/'), || {
            format!("the URL suffix {suffix:?} does not start with `/`")
        });
        self.one_line(service.read_only_posts.iter().chain(&service.secret_reads));
        for name in &service.request_headers {
            self.header(name);
        }
        for header in &service.headers {
            self.header(&header.name);
        }
        for header in &service.path_headers {
            self.header(&header.name);
            header.only_if.iter().for_each(|name| self.setting(name));
        }
        let headers = service.headers.iter();
        let settings = headers.flat_map(|header| header.only_if.iter().chain([&header.setting]));
        for name in (settings.chain(&service.url_setting)).chain(&service.headers_setting) {
            self.setting(name);
        }
    }

    fn types(&mut self) {
        let manifest = self.manifest;
        let mut taken = BTreeSet::new();
        for (name, schema) in &manifest.resources {
            self.type_names(name, &schema.aliases, &mut taken);
            self.fields(name, Some(&schema.fields), &schema.fields, 0);
            self.resource(name, schema);
        }
        let mut taken = BTreeSet::new();
        for (name, schema) in &manifest.data_sources {
            self.type_names(name, &schema.aliases, &mut taken);
            self.fields(name, Some(&schema.fields), &schema.fields, 0);
        }
        if let Some(account) = &manifest.account {
            let source = manifest.data_sources.get(&account.data_source);
            let field = source.and_then(|it| it.fields.at(&account.field));
            self.require(field.is_some(), || {
                "`account` names no field of a data source".to_owned()
            });
        }
    }

    fn type_names(&mut self, name: &str, aliases: &[String], taken: &mut BTreeSet<String>) {
        let adapter = &self.manifest.name;
        for spelling in aliases.iter().map(String::as_str).chain([name]) {
            let owner = spelling.split_once('_').map_or("", |(owner, _)| owner);
            let is_alias = spelling != name && self.manifest.aliases.iter().any(|it| it == owner);
            self.require(is_name(spelling) && (owner == adapter || is_alias), || {
                format!("the type {spelling:?} is not a name that starts with `{adapter}_`")
            });
            self.require(taken.insert(spelling.to_owned()), || {
                format!("the type {spelling:?} is declared twice")
            });
        }
    }

    /// `top` is what paths start from. There is none inside a collection or an embedded child's
    /// block, whose fields may be copies of that child's.
    fn fields(&mut self, owner: &str, top: Option<&Fields>, fields: &Fields, depth: usize) {
        let mut taken = BTreeSet::new();
        for field in fields.iter() {
            for name in field.aliases.iter().chain([&field.name]) {
                self.require(is_name(name) && taken.insert(name), || {
                    format!("{owner} has a field {name:?} that is repeated or badly named")
                });
            }
            if let Some(top) = top {
                self.paths(owner, top, field.affects.iter().chain(&field.computed_if));
                self.paths(owner, top, &field.unused_unless);
                self.paths(owner, top, &field.computed_unless);
            }
            self.require(
                field.omitted == Omitted::Unmanaged || field.can_be_omitted(),
                || {
                    let name = &field.name;
                    format!(
                        "{owner} gives `omitted` for {name:?}, which is not optional and compared"
                    )
                },
            );
            // A change in place would count as applied before it was sent.
            self.require(
                !field.unreported
                    || field.effect == ChangeEffect::Replaces
                    || field.presence == Presence::Output,
                || {
                    format!(
                        "{owner} gives `unreported` for {:?}, which does not replace",
                        field.name
                    )
                },
            );
            if let Some(name) = &field.setting {
                self.setting(name);
            }
            let resource = self.manifest.resources.get(owner).filter(|_| depth == 0);
            let mut embedded = resource.iter().flat_map(|it| &it.embedded);
            let is_childs = embedded.any(|it| it.field == field.name);
            self.kind(owner, top.filter(|_| !is_childs), &field.kind, depth + 1);
        }
    }

    fn kind(&mut self, owner: &str, top: Option<&Fields>, kind: &Kind, depth: usize) {
        match kind {
            _ if depth > MAX_DEPTH => {
                (self.faults).push(format!("{owner} nests deeper than {MAX_DEPTH} levels"));
            }
            Kind::List { of, .. } | Kind::Map(of) => self.kind(owner, None, of, depth + 1),
            Kind::Object(fields) => self.fields(owner, top, fields, depth),
            Kind::String | Kind::Bool | Kind::Integer | Kind::Number => {}
        }
    }

    fn paths<'p>(
        &mut self,
        owner: &str,
        fields: &Fields,
        paths: impl IntoIterator<Item = &'p String>,
    ) {
        for path in paths {
            self.require(fields.at(path).is_some(), || {
                format!("{owner} refers to a field {path:?} that it does not have")
            });
        }
    }

    fn discovery(&mut self, name: &str, schema: &ResourceSchema, discovery: &Discovery) {
        self.paths(name, &schema.fields, discovery.own_paths());
        let resources = &self.manifest.resources;
        let parent = schema.parent.as_ref();
        match parent.and_then(|parent| resources.get_key_value(parent)) {
            Some((parent_name, parent)) => {
                self.require(schema.listable && parent.discovery.is_some(), || {
                    format!("to be discovered, {name} must be listable and its parent discovered")
                });
                self.paths(parent_name, &parent.fields, discovery.parents_paths());
            }
            None => self.require(discovery.parents_paths().next().is_none(), || {
                format!("{name} is discovered by way of a parent, and has none")
            }),
        }
    }

    fn resource(&mut self, name: &str, schema: &ResourceSchema) {
        let resources = &self.manifest.resources;
        let lineage = std::iter::successors(Some(schema), |schema| {
            resources.get(schema.parent.as_ref()?).map(AsRef::as_ref)
        });
        let eldest = lineage.take(MAX_DEPTH).last();
        self.require(eldest.is_some_and(|it| it.parent.is_none()), || {
            format!("the parents of {name} do not exist, or form a cycle")
        });

        self.require(!schema.listable || schema.parent.is_some(), || {
            format!("{name} is listable, and has no parent to be listed in")
        });

        if let Some(discovery) = &schema.discovery {
            self.discovery(name, schema, discovery);
        }

        let mut paths: Vec<&String> = schema.identity.iter().collect();
        paths.extend(schema.guards.iter().map(|guard| match guard {
            Guard::RefuseDelete { field, .. }
            | Guard::RefuseReplace { field, .. }
            | Guard::Abandon { field, .. } => field,
        }));
        paths.extend(schema.singleton.iter().flat_map(|it| it.reset.keys()));
        if let Some(naming) = &schema.naming {
            paths.extend(naming.prefix_field.iter().chain([&naming.field]));
        }
        if let Some(suffix) = &schema.name_suffix {
            paths.extend(suffix.shorter.iter().map(|it| &it.field));
            self.name_suffix(name, schema, suffix);
        }
        if let Some(pool) = &schema.pool {
            let counts = [&pool.initial_count, &pool.minimum, &pool.maximum];
            let others = [&pool.autoscaler, &pool.zones, &pool.node_labels];
            paths.extend(counts.into_iter().chain(others).flatten());
            paths.extend(pool.node_outputs.iter().chain(&pool.exclusive));
            paths.extend(pool.newer_paths());
            paths.push(&pool.count);
        }
        for embedded in &schema.embedded {
            let child_type = &embedded.child_type;
            let Some(child) = resources.get(child_type) else {
                (self.faults).push(format!("{name} embeds the unknown type {child_type:?}"));
                continue;
            };
            self.require(child.parent.as_deref() == Some(name), || {
                format!("{name} embeds {child_type}, which is not its child")
            });
            if schema.embeds_one(embedded) && self.manifest.format > 1 {
                self.require(child.naming.is_some() && embedded.implicit.is_none(), || {
                    format!("{name} embeds {child_type} as a single block, which needs a child with `naming`, and no `implicit`")
                });
            }
            let implicit = embedded.implicit.iter();
            let links = implicit.clone().flat_map(|it| &it.fields);
            for (in_child, in_parent) in embedded.link.iter().chain(links) {
                self.paths(child_type, &child.fields, [in_child]);
                paths.push(in_parent);
            }
            paths.extend(implicit.flat_map(|it| it.absent_if.iter().chain(&it.removed_if)));
            paths.push(&embedded.field);
        }
        self.paths(name, &schema.fields, paths);
    }

    fn name_suffix(&mut self, name: &str, schema: &ResourceSchema, suffix: &NameSuffix) {
        let is_plain = matches!(suffix.separator.as_str(), "" | "-" | "_" | ".");
        self.require(is_plain && (3..=8).contains(&suffix.length), || {
            format!("the name suffix of {name} needs a length from 3 to 8, and no separator but `-`, `_` or `.`")
        });
        let longest = schema.naming.as_ref().map_or(0, |it| it.max_length);
        self.require(u32::from(suffix.hex_digits) < longest.clamp(1, 33), || {
            format!("the name suffix of {name} has more than 32 hexadecimal digits, or leaves no room for a prefix")
        });
        let shortest = (suffix.shorter.iter().map(|it| it.max_length)).fold(longest, Ord::min);
        let room = (shortest as usize).saturating_sub(suffix.separator.len());
        self.require(room > suffix.length as usize, || {
            format!("{name} has no `naming` that leaves room for its name suffix")
        });
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;

    fn faults(changes: &Json) -> String {
        let mut manifest = json!({"format": 1, "name": "acme"});
        for (key, value) in changes.as_object().unwrap() {
            manifest[key] = value.clone();
        }
        (parse(&manifest.to_string()).err()).map_or(String::new(), |faults| faults.join("\n"))
    }

    #[test]
    fn each_kind_of_fault_is_named() {
        assert_eq!(faults(&json!({"version": "a\\b\n\"é\""})), "");
        let host_header = json!({"base_url": "https://a.test", "request_headers": ["Host"]});
        let secret = json!({"name": "key", "sensitive": true, "default": "~/.ssh/id_rsa"});
        let with_field = |format: u32, field: Json| json!({"format": format, "resources": {"acme_a": {"fields": {"fields": [field]}}}});
        let spot = json!({"name": "spot", "omitted": "default"});
        assert_eq!(faults(&with_field(2, spot.clone())), "");
        for (changes, expected) in [
            (json!({"format": 3, "novelty": 1}), "format 3"),
            (with_field(1, spot), "members of format 2"),
            (
                with_field(
                    2,
                    json!({"name": "a", "omitted": "default", "presence": "computed"}),
                ),
                "not optional",
            ),
            (
                with_field(2, json!({"name": "a", "computed_if": ["b"]})),
                "\"b\"",
            ),
            (json!({"settings": [{"field": secret}]}), "has a default"),
            (json!({"name": "google_container"}), "is not a name"),
            (json!({"version": "\u{1b}[2J"}), "control character"),
            (json!({"version": "\u{202e}"}), "control character"),
            (json!({"resources": {"other_pool": {}}}), "`acme_`"),
            (
                json!({"resources": {"acme_a": {"parent": "acme_a"}}}),
                "cycle",
            ),
            (
                json!({"resources": {"acme_a": {"identity": ["x"]}}}),
                "\"x\"",
            ),
            (json!({"services": {"api": host_header}}), "header \"Host\""),
            (
                json!({"auth": {"schemes": [{"scheme": "bearer", "token": "key"}]}}),
                "no setting \"key\"",
            ),
        ] {
            let found = faults(&changes);
            assert!(found.contains(expected), "{changes}: {found}");
        }
    }
}
