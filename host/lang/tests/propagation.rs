//! Every function passes unknown and sensitive on, from every argument, and no error shows a secret.

mod common;

use std::collections::BTreeSet;

use common::Fixture;
use trueup_lang::{
    Error, Files, Reference, Resolved, Scope, Value, evaluate, function_names, parse_expression,
};

/// Function names, and arguments that suit them all and that each matter to the result.
const CALLS: &[(&str, &[&str])] = &[
    ("abs ceil floor signum range tonumber tostring", &["2"]),
    ("log max min pow", &["8", "2"]),
    ("parseint", &[r#""11""#, "2"]),
    ("tobool", &["true"]),
    (
        "chomp lower upper title trimspace strrev length urlencode urldecode base64encode base64gzip",
        &[r#""a""#],
    ),
    (
        "md5 sha1 sha256 sha512 base64sha256 base64sha512 abspath basename dirname pathexpand",
        &[r#""a""#],
    ),
    ("jsondecode yamldecode csvdecode", &[r#""1""#]),
    (
        "jsonencode yamlencode sensitive ephemeralasnull try",
        &["{ a = [1] }"],
    ),
    (
        "endswith startswith strcontains split trim trimprefix trimsuffix regex regexall",
        &[r#""a""#, r#""ab""#],
    ),
    ("replace", &[r#""ab""#, r#""a""#, r#""c""#]),
    ("substr", &[r#""ab""#, "0", "1"]),
    ("indent", &["2", r#""a""#]),
    ("join formatlist", &[r#""%s""#, r#"["a"]"#]),
    ("format", &[r#""%v""#, r#"["a"]"#]),
    ("coalesce", &[r#""""#, r#""a""#]),
    ("coalescelist", &["[]", "[1]"]),
    ("alltrue anytrue", &["[true]"]),
    (
        "compact distinct flatten one reverse sort sum tolist toset length",
        &["[1]"],
    ),
    ("chunklist contains element index", &["[1]", "1"]),
    (
        "concat setintersection setproduct setsubtract setunion zipmap",
        &["[1]", "[2]"],
    ),
    ("matchkeys", &["[1]", "[2]", "[2]"]),
    ("slice", &["[1]", "0", "1"]),
    ("keys values tomap transpose", &[r#"{ a = ["b"] }"#]),
    ("merge", &["{ a = 1 }", "{ b = 2 }"]),
    ("lookup", &["{ a = 1 }", r#""b""#, "2"]),
    ("base64decode", &[r#""YQ==""#]),
    ("base64gunzip", &[r#"base64gzip("a")"#]),
    (
        "textdecodebase64 textencodebase64",
        &[r#""YQ==""#, r#""UTF-8""#],
    ),
    ("uuidv5", &[r#""dns""#, r#""a""#]),
    (
        "file filebase64 fileexists filemd5 filesha1 filesha256 filesha512",
        &[r#""files/greeting.md""#],
    ),
    (
        "filebase64sha256 filebase64sha512",
        &[r#""files/greeting.md""#],
    ),
    ("fileset", &[r#""files""#, r#""*""#]),
    ("templatefile", &[r#""files/value.tftpl""#, "{ value = 1 }"]),
    ("templatestring", &["local.greeting", "{ name = 1 }"]),
    ("cidrnetmask", &[r#""10.0.0.0/8""#]),
    ("cidrhost cidrsubnets", &[r#""10.0.0.0/8""#, "1"]),
    ("cidrsubnet", &[r#""10.0.0.0/8""#, "1", "1"]),
    ("cidrcontains", &[r#""10.0.0.0/8""#, r#""10.0.0.1""#]),
    ("formatdate", &[r#""YYYY""#, r#""2024-01-01T00:00:00Z""#]),
    ("timeadd", &[r#""2024-01-01T00:00:00Z""#, r#""1h""#]),
    (
        "timecmp",
        &[r#""2024-01-01T00:00:00Z""#, r#""2024-01-01T00:00:00Z""#],
    ),
];

/// These exist to drop or test a mark, or take no arguments. They have tests of their own below.
const SPECIAL: [&str; 6] = [
    "can",
    "issensitive",
    "nonsensitive",
    "plantimestamp",
    "timestamp",
    "uuid",
];

/// Each call, once for each argument, with that argument rewritten.
fn variations(rewrite: impl Fn(&str) -> String) -> Vec<String> {
    let mut calls = Vec::new();
    for (names, arguments) in CALLS {
        for at in 0..arguments.len() {
            let mut arguments: Vec<_> = arguments.iter().map(ToString::to_string).collect();
            arguments[at] = rewrite(&arguments[at]);
            calls.extend(
                names
                    .split(' ')
                    .map(|name| format!("{name}({})", arguments.join(", "))),
            );
        }
    }
    calls
}

fn assert_all(rewrite: impl Fn(&str) -> String, holds: impl Fn(&Value) -> bool) {
    let fixture = Fixture::new();
    for call in variations(rewrite) {
        let result = fixture.eval(&call);
        assert!(result.as_ref().is_ok_and(&holds), "{call} gave {result:?}");
    }
}

#[test]
fn the_table_has_every_function() {
    let listed: BTreeSet<_> = CALLS
        .iter()
        .flat_map(|(names, _)| names.split(' '))
        .chain(SPECIAL)
        .collect();
    assert_eq!(listed, function_names().collect());
    assert_all(str::to_owned, |value| !value.has_unknown());
}

#[test]
fn an_unknown_argument_gives_an_unknown_result() {
    assert_all(|_| "local.unknown_any".into(), Value::is_unknown);
    // Now with a type. That of the tuple `[1]` is enough to tell its length.
    for call in variations(|argument| format!("local.unknown_bool ? {argument} : {argument}")) {
        let result = Fixture::new().eval(&call).unwrap();
        assert!(
            result.is_unknown() || call.starts_with("length(local.unknown_bool ? [1]"),
            "{call} gave {result}"
        );
    }
}

#[test]
fn a_sensitive_argument_gives_a_sensitive_result() {
    assert_all(
        |argument| format!("sensitive({argument})"),
        Value::is_sensitive,
    );
    assert_all(
        |_| "sensitive(local.unknown_any)".into(),
        |value| value.is_sensitive() && value.is_unknown(),
    );
}

#[test]
fn no_argument_causes_a_panic_or_shows_a_secret() {
    let fixture = Fixture::new();
    let awkward = [
        "local.secret",
        "[local.secret]",
        "[[local.secret, null]]",
        "{ a = local.secret, value = local.secret, name = [local.secret] }",
        "{ (local.secret) = [1] }",
        r#""%${local.secret}(""#,
        "[local.unknown_any, local.secret]",
        "null",
        "[null]",
        "var.null_list",
        r#""""#,
        r#""é👍""#,
        "[]",
        "{}",
        "-1",
        "0.5",
        "9223372036854775807",
        "-9223372036854775808",
        "1e300",
    ];
    for call in awkward
        .iter()
        .flat_map(|argument| variations(|_| argument.to_string()))
    {
        let printed = format!("{:?}", fixture.eval(&call));
        assert!(!printed.contains("hunter"), "{call} gave {printed}");
    }
}

#[test]
fn errors_outside_functions_show_no_secret() {
    let fixture = Fixture::new();
    for source in [
        "local.secret + 1",
        "local.secret && true",
        "local.labels[local.secret]",
        "local.pools[local.secret]",
        "{ (local.secret) = 1 }.hunter",
        "[{ (local.secret) = 1 }][*].hunter",
        "sensitive([{ (nonsensitive(local.secret)) = 1 }])[*].hunter",
        "[for word in split(\",\", local.secret) : word + 1]",
        "{ for word in [local.secret, local.secret] : word => 1 }",
        "true ? { (local.secret) = 1 } : []",
        "try(tonumber(local.secret))",
    ] {
        let printed = format!("{:?}", fixture.eval(source).unwrap_err());
        assert!(!printed.contains("hunter2"), "{source} gave {printed}");
    }
}

/// The fixture at apply time, in files that are not trusted.
struct Guarded(Fixture);

impl Scope for Guarded {
    fn resolve(&self, reference: &Reference) -> Result<Resolved, Error> {
        self.0.resolve(reference)
    }

    fn files(&self) -> Option<&dyn Files> {
        self.0.files()
    }

    fn timestamp(&self) -> Option<jiff::Timestamp> {
        "2024-05-01T10:00:00.5Z".parse().ok()
    }

    fn plan_timestamp(&self) -> Option<jiff::Timestamp> {
        "2024-05-01T09:00:00Z".parse().ok()
    }

    fn uuid(&self) -> Option<String> {
        Some("an-id".into())
    }

    fn keeps_sensitive(&self) -> bool {
        true
    }
}

fn guarded(source: &str) -> Value {
    evaluate(&parse_expression(source).unwrap(), &Guarded(Fixture::new())).unwrap()
}

#[test]
fn impure_functions_are_unknown_until_the_scope_answers() {
    for (source, answer) in [
        ("timestamp()", "2024-05-01T10:00:00Z"),
        ("plantimestamp()", "2024-05-01T09:00:00Z"),
        ("uuid()", "an-id"),
    ] {
        assert!(Fixture::new().eval(source).unwrap().is_unknown());
        assert_eq!(guarded(source), answer.into());
    }
}

#[test]
fn untrusted_files_cannot_drop_a_mark() {
    for source in [
        "nonsensitive(local.secret)",
        r#"can(regex("^h", local.secret))"#,
        r#"try(regex("^x", local.secret), "no")"#,
        "can(sensitive({ a = 1 }).b)",
        "[for secret in [sensitive([1])] : can(secret[*].a)][0]",
    ] {
        assert!(
            !Fixture::new().eval(source).unwrap().has_sensitive(),
            "{source}"
        );
        assert!(guarded(source).is_sensitive(), "{source}");
    }
    assert_eq!(guarded("try([][0], 1)"), 1.into());
}
