//! Made-up values, for a trial in which the real ones cannot be had.
//!
//! Nothing says what type such a value should have. So it starts as a guess from its name, and takes
//! another shape wherever an expression needs one. It is known by its text, which survives
//! interpolation, `split` and the like. Nothing here is used unless
//! [`Scope::takes_stand_ins`](crate::Scope::takes_stand_ins).

use crate::{Kind, Step, Type, Value, convert};

/// The attribute that makes an object a stand-in, whose other attributes are made up on demand.
pub const MARK: &str = "stand-in";
/// Starts those that have to be hexadecimal, such as UUIDs.
const HEX_MARK: &str = "facade0";
const RANGE_MARK: &str = "10.213.";
/// Reserved for documentation.
const ADDRESS_MARK: &str = "203.0.113.";
/// As many as the zones that a cluster usually spans.
const LIST_LENGTH: usize = 3;

/// FNV-1a, since stand-ins must be the same in every run and every release.
fn digest(seed: &str) -> u64 {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let hash = seed.bytes().fold(0xcbf2_9ce4_8422_2325, step);
    (hash ^ (hash >> 29)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// Such as `stand-in-3fa9c1`, which is short and plain enough to be a name at any vendor.
pub fn text(seed: &str) -> String {
    format!("{MARK}-{:06x}", digest(seed) >> 40)
}

pub fn uuid(seed: &str) -> String {
    format!("{HEX_MARK}0-0000-4000-8000-{:012x}", digest(seed) >> 16)
}

/// An address range. It is never larger than a `/16`.
pub fn range(seed: &str, length: u8) -> String {
    let length = length.clamp(16, 32);
    let spare = 24_u8.saturating_sub(length);
    let third = (digest(seed) >> 56) >> spare << spare;
    format!("{RANGE_MARK}{third}.0/{length}")
}

/// An object that has every attribute.
pub fn object(seed: &str) -> Value {
    Value::object([(MARK, text(seed).into())])
}

/// The first made-up text in a value.
fn found_in(value: &Value) -> Option<&str> {
    let marks = [MARK, HEX_MARK, RANGE_MARK, ADDRESS_MARK];
    match value.kind() {
        Kind::String(text) => (marks.iter().any(|mark| text.contains(mark))).then_some(&**text),
        Kind::List(items) | Kind::Set(items) | Kind::Tuple(items) => {
            items.iter().find_map(found_in)
        }
        Kind::Map(fields) | Kind::Object(fields) => {
            (fields.get(MARK).into_iter().chain(fields.values())).find_map(found_in)
        }
        _ => None,
    }
}

/// Whether any part of the value is made up, or made from something that is.
pub fn is_in(value: &Value) -> bool {
    found_in(value).is_some()
}

/// What an attribute of this name usually looks like.
pub fn guess(name: &str, seed: &str) -> Value {
    let seed = format!("{seed}.{name}");
    let word = name.rsplit(['_', '-']).next().unwrap_or(name);
    let is_plural = word.len() > 2
        && word.ends_with('s')
        && !(["ss", "us", "is", "dns", "kms", "tls"].iter()).any(|end| word.ends_with(end));
    match word {
        "tags" | "labels" | "annotations" | "outputs" | "data" | "metadata" => object(&seed),
        _ if is_plural => {
            let one = name.strip_suffix("ses").map(|stem| format!("{stem}s"));
            let one = one.as_deref().unwrap_or(&name[..name.len() - 1]);
            let items = (0..LIST_LENGTH).map(|index| guess(one, &format!("{seed}[{index}]")));
            Value::tuple(items)
        }
        "id" | "uuid" => uuid(&seed).into(),
        "arn" => format!("arn:aws:iam::123456789012:role/{}", text(&seed)).into(),
        "email" => format!("{}@example.invalid", text(&seed)).into(),
        "url" | "uri" => format!("https://{}.invalid", text(&seed)).into(),
        "json" => format!("{{\"{MARK}\":\"{}\"}}", text(&seed)).into(),
        "ip" | "ipv4" | "address" => format!("{ADDRESS_MARK}{}", digest(&seed) % 254 + 1).into(),
        _ if word != "name" && name.contains("cidr") => range(&seed, 20).into(),
        _ => text(&seed).into(),
    }
}

/// The attribute or element that a stand-in turns out to lack. `None` if it is no stand-in.
pub fn step(from: &Value, step: &Step) -> Option<Value> {
    let seed = found_in(from)?;
    let is_open = from.as_fields().is_none_or(|it| it.contains_key(MARK));
    let value = match (step, from.as_items()) {
        (Step::Attribute(_), Some([first, ..])) => {
            (first.step(step).ok()).or_else(|| self::step(first, step))?
        }
        // An object that the files wrote out has only the attributes that they gave it.
        (Step::Attribute(_), _) if !is_open && matches!(from.kind(), Kind::Object(_)) => {
            return None;
        }
        (Step::Attribute(name), _) => guess(name, seed),
        (Step::Index(key), items) => match (key.as_str(), items) {
            (Some(name), _) if is_open => guess(name, seed),
            (Some(_), _) => from.as_fields()?.values().next()?.clone(),
            (None, Some(items)) => {
                let index = usize::try_from(key.as_number()?.as_i64()?).ok()?;
                items[index % items.len()].clone()
            }
            (None, None) => from.clone(),
        },
    };
    Some(value.sensitive_if(from.is_sensitive()))
}

/// The value in the shape of a type. Parts that are not made up stay as they are, right or wrong.
pub fn fit(value: &Value, ty: &Type) -> Value {
    let Some(seed) = found_in(value).filter(|_| convert(value, ty).is_err()) else {
        return value.clone();
    };
    let fitted = match ty {
        Type::Any => value.clone(),
        Type::String => seed.into(),
        Type::Number => 1.into(),
        Type::Bool => false.into(),
        Type::List(element) | Type::Set(element) => {
            let items = value.as_items().unwrap_or(std::slice::from_ref(value));
            Value::tuple(items.iter().map(|item| fit(item, element)))
        }
        Type::Tuple(types) => Value::tuple(types.iter().map(|ty| fit(&seed.into(), ty))),
        Type::Map(element) => match value.as_fields() {
            Some(fields) => {
                Value::object((fields.iter()).map(|(key, it)| (key.clone(), fit(it, element))))
            }
            None => Value::object([(MARK, fit(&seed.into(), element))]),
        },
        Type::Object(types) => {
            let attributes = types.iter().filter_map(|(name, ty)| {
                let attribute = Step::Attribute(name.to_string());
                let given = (value.step(&attribute).ok()).or_else(|| step(value, &attribute))?;
                Some((name.clone(), fit(&given, ty)))
            });
            Value::object(attributes)
        }
    };
    fitted.sensitive_if(value.has_sensitive())
}

/// Other shapes for a function's arguments: each stand-in among them as a list, a map or text.
pub(crate) fn reshaped(arguments: &[Value]) -> Vec<Vec<Value>> {
    let types = [Type::list(Type::Any), Type::map(Type::Any), Type::String];
    let mut all = Vec::new();
    for ty in &types {
        all.push(arguments.iter().map(|it| fit(it, ty)).collect());
        for (position, argument) in arguments.iter().enumerate().filter(|(_, it)| is_in(it)) {
            let mut one = arguments.to_vec();
            one[position] = fit(argument, ty);
            all.push(one);
        }
    }
    all
}

/// What a function gives where no shape of a stand-in suits it, as when a pattern does not match.
pub(crate) fn result(function: &str, arguments: &[Value]) -> Option<Value> {
    let seed = arguments.iter().find_map(found_in)?;
    let range = |index: usize| guess("cidr", &format!("{seed}[{index}]"));
    let value = match function {
        "cidrsubnet" => guess("cidr", &format!("{seed}{}", arguments.last()?)),
        "cidrsubnets" => Value::tuple((1..arguments.len()).map(range)),
        "cidrhost" | "cidrnetmask" => guess("ip", seed),
        "jsondecode" | "yamldecode" => object(seed),
        "tobool" | "alltrue" | "anytrue" | "cidrcontains" => false.into(),
        "index" => 0.into(),
        "abs" | "ceil" | "floor" | "max" | "min" | "parseint" | "sum" | "tonumber" => 1.into(),
        "slice" => arguments.first()?.clone(),
        _ => text(&format!("{function}({seed})")).into(),
    };
    Some(value.sensitive_if(arguments.iter().any(Value::has_sensitive)))
}
