//! What callers rely on beyond values: errors, limits, references and the scope's contract.

mod common;

use std::cell::RefCell;

use common::Fixture;
use trueup_lang::{
    Error, ErrorKind, Reference, Resolved, Scope, Type, TypeConstraint, Value, as_reference,
    evaluate, limits, parse_body, parse_expression, parse_template, references,
};

/// The text that an error points at, its message and its hint.
fn complaint(source: &str, error: Error) -> String {
    let help = error
        .help
        .map(|help| format!(" | {help}"))
        .unwrap_or_default();
    format!("{} | {}{help}", &source[error.span.unwrap()], error.message)
}

#[test]
fn errors_give_the_place_the_cause_and_a_fix() {
    for (source, expected) in [
        (
            "local.pools[0].nmae",
            r#".nmae | this object has no attribute "nmae" | did you mean "name"?"#,
        ),
        (
            "local.pools[2]",
            "[2] | there is no element 2: the length is 2",
        ),
        (
            "1 + uper(1)",
            r#"uper | the function `uper` does not exist | did you mean "upper"?"#,
        ),
        (
            "1 + 2 * \"x\"",
            r#""x" | invalid operand: a number is required, but this is the string "x""#,
        ),
        ("1 + 2 / 0 + 3", "2 / 0 | cannot divide by zero"),
        (
            "\"a${null}\"",
            "null | invalid interpolation: a string is required, but this is null",
        ),
        (
            "join(\",\", [[]])",
            "[[]] | invalid argument 2 of `join`: element 0: a string is required, but this is a tuple",
        ),
        (
            "[local.missing.a]",
            "local.missing.a | `local.missing.a` is not declared",
        ),
        ("[1 2]", "2 | expected `]`"),
        (
            "templatefile(\"files/pools.tftpl\", { name = 1, pool = [] })",
            "templatefile(\"files/pools.tftpl\", { name = 1, pool = [] }) | `templatefile` failed: line 2 of the template: \
             the template's variables do not include \"pools\" | did you mean \"pool\"?",
        ),
    ] {
        assert_eq!(
            complaint(source, Fixture::new().eval(source).unwrap_err()),
            expected
        );
    }
}

fn assert_fatal(source: &str, cause: &str) {
    for guarded in [format!("try({source}, 1)"), format!("can({source})")] {
        let error = Fixture::new().eval(&guarded).unwrap_err();
        assert!(
            error.kind == ErrorKind::Fatal && error.message.contains(cause),
            "{guarded} gave {error:?}"
        );
    }
}

#[test]
fn try_does_not_hide_what_is_unsupported() {
    assert_fatal("helm_release.web.id", "not declared");
    assert_fatal(
        "local.unknown_bool ? helm_release.web.id : 1",
        "not declared",
    );
    assert_fatal("helm_release.web.ready && true", "not declared");
    assert_fatal(
        "provider::cloud::region(1)",
        "`provider::cloud::region` is not supported",
    );
    assert_fatal("bcrypt(\"a\")", "`bcrypt` is not supported");
    assert_fatal("rsadecrypt(\"a\", \"b\")", "`rsadecrypt` is not supported");
}

#[test]
fn what_is_not_needed_may_be_unsupported() {
    for source in [
        "true ? false : helm_release.web.ready",
        "false && helm_release.web.ready",
        "try(false, bcrypt(\"a\"))",
    ] {
        assert_eq!(Fixture::new().eval(source), Ok(false.into()));
    }
}

#[test]
fn what_is_too_large_is_refused() {
    let doubled = |times, pair: &str| {
        (0..times).fold("1".to_owned(), |inner, _| {
            format!("[for x in [{inner}] : {pair}][0]")
        })
    };
    let aliases: String = (1..40)
        .map(|at| format!("a{at}: &a{at} [*a{0}, *a{0}]\\n", at - 1))
        .collect();
    for source in [
        "format(\"%999999999999s\", 1)".into(),
        "format(\"%.999999999f\", 1)".into(),
        "indent(999999999999, \"a\")".into(),
        "indent(1000000, replace(format(\"%100s\", 1), \" \", \"\\n\"))".into(),
        "replace(format(\"%9999s\", 1), \" \", format(\"%9999s\", 1))".into(),
        "setproduct(range(1000), range(1000), range(1000))".into(),
        "tonumber(\"1e99999999999\")".into(),
        "1e300 * 1e300 * 1e300 * 1e300".into(),
        format!("jsondecode(\"{}{}\")", "[".repeat(110), "]".repeat(110)),
        format!("yamldecode(\"a0: &a0 1\\n{aliases}\")"),
        "templatefile(\"files/endless.tftpl\", {})".into(),
        doubled(12, "[x, x, x, x, x, x, x, x]"),
    ] {
        assert_fatal(&source, "past the limit");
    }
}

struct Answering<F>(F);

impl<F: Fn(&dyn Scope, &Reference) -> Result<Resolved, Error>> Scope for Answering<F> {
    fn resolve(&self, reference: &Reference) -> Result<Resolved, Error> {
        self.0(self, reference)
    }
}

#[test]
fn an_endless_chain_of_references_does_not_overflow_the_stack() {
    let expr = parse_expression("upper(\"a${local.next}\")").unwrap();
    let scope = Answering(|scope: &dyn Scope, _: &Reference| {
        evaluate(&expr, scope).map(|value| Resolved { value, consumed: 1 })
    });
    let error = evaluate(&expr, &scope).unwrap_err();
    assert!(
        error
            .message
            .contains(&limits::EVALUATION_DEPTH.to_string()),
        "{error}"
    );
}

#[test]
fn a_scope_sees_known_keys_and_the_evaluator_follows_the_rest() {
    let seen = RefCell::new(Vec::new());
    let scope = Answering(|_: &dyn Scope, reference: &Reference| {
        seen.borrow_mut().push(reference.to_string());
        Ok(Resolved {
            value: Value::object([("a", Value::object([("id", 7.into())]))]),
            consumed: 1,
        })
    });
    let expr = parse_expression(
        r#"[module.m[lower("A")].id, module.m[sensitive("a")].id, module.m.a[*].id]"#,
    )
    .unwrap();
    let expected = Value::tuple([
        7.into(),
        Value::from(7).sensitive(),
        Value::tuple([7.into()]),
    ]);
    assert_eq!(evaluate(&expr, &scope), Ok(expected));
    assert_eq!(
        *seen.borrow(),
        [r#"module.m["a"].id"#, "module.m", "module.m.a"]
    );
}

#[test]
fn reading_from_a_large_value_shares_it() {
    let big = Value::object([("inner", Value::tuple((0..1000).map(Value::from)))]);
    let storage = |value: &Value| value.as_items().unwrap().as_ptr();
    let scope = Answering(|_: &dyn Scope, _: &Reference| {
        Ok(Resolved {
            value: big.clone(),
            consumed: 0,
        })
    });
    for source in [
        "big.inner",
        r#"lookup(big, "inner", [])"#,
        "try(big.inner, [])",
        "true ? big.inner : null",
        "merge(big, {}).inner",
    ] {
        let read = evaluate(&parse_expression(source).unwrap(), &scope).unwrap();
        assert_eq!(
            storage(&read),
            storage(&big.attribute("inner").unwrap()),
            "{source}"
        );
    }
}

#[test]
fn references_leave_out_loop_variables() {
    let source = r#"{ for k, v in v.all : k => [a.b[0]["c"][d.e].f, g[*].h, v.x, { i = j, (l) = 1 }] if "%{ for m in m }${m}${n.0}%{ endfor }" }"#;
    let found = references(&parse_expression(source).unwrap());
    let spelt: Vec<_> = found
        .iter()
        .map(|reference| &source[reference.span.clone()])
        .collect();
    assert_eq!(
        spelt,
        ["v.all", r#"a.b[0]["c"]"#, "d.e", "g", "j", "l", "m", "n.0"]
    );

    let whole = |source| {
        as_reference(&parse_expression(source).unwrap()).map(|reference| reference.to_string())
    };
    assert_eq!(whole(r#"a.b["c"]"#).as_deref(), Some(r#"a.b["c"]"#));
    assert_eq!(whole("a.b[c]"), None);
}

#[test]
fn a_template_keeps_its_line_endings_and_backslashes() {
    let template = parse_template("a\\n\r\n%{ if true ~}\r\nb\r\n%{ endif }").unwrap();
    assert_eq!(
        evaluate(&template, &Fixture::new()),
        Ok("a\\n\r\nb\r\n".into())
    );
}

#[test]
fn heredocs_in_a_file_lose_their_indent_and_keep_to_themselves() {
    let body =
        parse_body("block {\n  a = <<-EOT\n    %{ if true }\n    x\n    %{ endif }\n  EOT\n}\n")
            .unwrap();
    let heredoc = &body
        .blocks()
        .next()
        .unwrap()
        .body
        .get_attribute("a")
        .unwrap()
        .value;
    assert_eq!(evaluate(heredoc, &Fixture::new()), Ok("\nx\n\n".into()));

    let source = "a = <<EOT\nEOT\nb = <<EOT\nx\nEOT\n";
    let expected = r#"<<EOT | a heredoc with no lines cannot be read here | write "" instead"#;
    assert_eq!(complaint(source, parse_body(source).unwrap_err()), expected);
}

fn constraint(source: &str) -> Result<TypeConstraint, Error> {
    TypeConstraint::parse(&parse_expression(source)?)
}

#[test]
fn type_constraints_explain_their_faults() {
    assert_eq!(constraint("\"list\"").unwrap().ty(), &Type::list(Type::Any));
    for (source, expected) in [
        (
            "list(strnig)",
            r#"strnig | this is not a valid type | did you mean "string"?"#,
        ),
        (
            "map(list)",
            "list | this is not a valid type | give it one element type, as in list(string)",
        ),
        (
            "object({ a = optional(number, []) })",
            "[] | the default does not suit its type: a number is required, but this is a tuple",
        ),
    ] {
        assert_eq!(complaint(source, constraint(source).unwrap_err()), expected);
    }
    let pools = constraint("map(object({ name = string, size = optional(number, 1) }))").unwrap();
    let apply = |source| pools.apply(&Fixture::new().eval(source).unwrap());
    let error = apply("{ web = { nmae = 1 } }").unwrap_err();
    assert_eq!(
        error.message,
        r#"element "web": attribute "name" is required"#
    );
    assert_eq!(error.help.unwrap(), r#"rename "nmae" to "name""#);

    let filled = apply("{ a = { name = local.secret }, b = local.unknown_any }").unwrap();
    assert_eq!(
        filled.attribute("a"),
        Fixture::new().eval("{ name = local.secret, size = 1 }")
    );
    assert_eq!(
        filled.attribute("b"),
        Ok(Value::unknown(pools.ty().element().unwrap().clone()))
    );
}

#[test]
fn json_survives_a_round_trip() {
    let json = serde_json::json!({ "a": [1, -2.5, u64::MAX, "é", null, true], "b": {} });
    assert_eq!(Value::from_json(&json).to_json(), Some(json));
    assert_eq!(Value::tuple([Value::unknown(Type::String)]).to_json(), None);
}
