//! Object literals with very many keys.
//!
//! hcl-edit compares each key of an object with all the earlier ones, so a generated map of 50,000
//! entries takes many seconds. Its arrays have no such cost. A long object is therefore given to it
//! disguised as an array of keys and values, byte for byte so that spans stay right, and comes out
//! as a `merge` of short objects.

use std::collections::HashSet;

use hcl_edit::expr::{Expression, FuncCall, Object, ObjectKey};
use hcl_edit::structure::Body;
use hcl_edit::visit_mut::{self, VisitMut};
use hcl_edit::{Ident, Span as _, parser};

/// An object with more keys than this is long.
const LONG: usize = 500;
const KEYS_IN_A_PART: usize = 50;

/// An expression for the object that has these members.
pub fn object_of(members: Vec<(ObjectKey, Expression)>) -> Expression {
    if members.len() <= LONG {
        return Object::from_iter(members).into();
    }
    let parts = members.len().div_ceil(KEYS_IN_A_PART);
    let mut members = members.into_iter();
    let part = |_| Object::from_iter(members.by_ref().take(KEYS_IN_A_PART));
    let parts: Vec<_> = (0..parts).map(part).collect();
    FuncCall::new(Ident::new("merge"), parts.into_iter().collect()).into()
}

/// The members of an object literal, whether it is short or long.
pub fn members_of(expr: &Expression) -> Option<Vec<(&ObjectKey, &Expression)>> {
    let parts: Vec<&Object> = match expr {
        Expression::Object(object) => vec![object],
        // A `merge` that someone wrote has a place in the source.
        Expression::FuncCall(call)
            if expr.span().is_none() && call.name.name.as_str() == "merge" =>
        {
            let parts = call.args.iter().map(Expression::as_object);
            parts.collect::<Option<_>>()?
        }
        _ => return None,
    };
    let members = parts.into_iter().flat_map(|part| part.iter());
    Some(members.map(|(key, value)| (key, value.expr())).collect())
}

/// `None` if the file has no long object or has a fault, which the plain parser then describes.
pub(crate) fn parse_body(source: &str) -> Option<Body> {
    let (disguised, objects) = Disguise::of(source)?;
    let mut body = parser::parse_body(&disguised).ok()?;
    let mut restore = Restore {
        source,
        is_sound: true,
        restored: 0,
    };
    restore.visit_body_mut(&mut body);
    // The walk does not reach every expression, and one that it missed would stay an array.
    (restore.is_sound && restore.restored == objects).then_some(body)
}

struct Restore<'a> {
    source: &'a str,
    is_sound: bool,
    restored: usize,
}

impl VisitMut for Restore<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expression) {
        visit_mut::visit_expr_mut(self, expr);
        let start = expr
            .span()
            .and_then(|it| self.source.as_bytes().get(it.start));
        let (Expression::Array(items), Some(b'{')) = (&mut *expr, start) else {
            return;
        };
        let (mut members, mut seen) = (Vec::new(), HashSet::new());
        let mut items = std::mem::take(items).into_iter();
        while let (Some(key), Some(value)) = (items.next(), items.next()) {
            self.is_sound &= seen.insert(key.span().and_then(|it| self.source.get(it)));
            let key = match key {
                Expression::Variable(name) => ObjectKey::Ident(name),
                other => ObjectKey::Expression(other),
            };
            members.push((key, value));
        }
        *expr = object_of(members);
        self.restored += 1;
    }
}

/// What a scan is in the middle of.
enum Within {
    Quotes,
    /// Brackets, parentheses, an interpolation, or braces that are no object of the usual form.
    Other,
    Object(Members),
}

#[derive(Default)]
struct Members {
    /// The changes that would make it an array, each a position and its new byte.
    edits: Vec<(usize, u8)>,
    count: usize,
    has_key: bool,
    /// From a key's `=` until its value ends.
    in_value: bool,
}

struct Disguise<'a> {
    source: &'a [u8],
    at: usize,
    open: Vec<Within>,
    /// The last byte that is neither a space nor in a comment.
    previous: u8,
    edits: Vec<(usize, u8)>,
}

impl<'a> Disguise<'a> {
    /// The text, and how many objects it has in disguise.
    fn of(source: &'a str) -> Option<(String, usize)> {
        let source = source.as_bytes();
        let mut scan = Self {
            source,
            at: 0,
            open: Vec::new(),
            previous: b'\n',
            edits: Vec::new(),
        };
        while scan.at < source.len() {
            match scan.open.last() {
                Some(Within::Quotes) => scan.step_in_quotes(),
                _ => scan.step()?,
            }
        }
        let objects = scan.edits.iter().filter(|(_, byte)| *byte == b'[').count();
        let mut text = (!scan.edits.is_empty()).then(|| source.to_vec())?;
        scan.edits
            .into_iter()
            .for_each(|(at, byte)| text[at] = byte);
        Some((String::from_utf8(text).ok()?, objects))
    }

    fn step_in_quotes(&mut self) {
        self.at += match self.source[self.at..] {
            [b'\\', ..] => 2,
            [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => 3,
            [b'$' | b'%', b'{', ..] => {
                self.open.push(Within::Other);
                2
            }
            [b'"', ..] => {
                self.open.pop();
                self.previous = b'"';
                1
            }
            _ => 1,
        };
    }

    fn step(&mut self) -> Option<()> {
        let (at, rest) = (self.at, &self.source[self.at..]);
        let line = || rest.split(|byte| *byte == b'\n').next().unwrap_or(rest);
        self.at += 1;
        match rest {
            [b' ' | b'\t' | b'\r', ..] => return Some(()),
            [b'/', b'*', inside @ ..] => {
                self.at = at + inside.windows(2).position(|it| it == b"*/")? + 4;
                return Some(());
            }
            [b'#', ..] | [b'/', b'/', ..] => {
                self.at = at + line().len();
                // The comma would otherwise be part of the comment.
                if let Some(members) = self.members().filter(|it| it.in_value) {
                    members
                        .edits
                        .extend((at..at + line().len()).map(|it| (it, b' ')));
                }
                return Some(());
            }
            [b'\n', ..] => {
                match self.members() {
                    // An array would take a key whose `=` is on the next line.
                    Some(members) if members.has_key && !members.in_value => self.give_up(),
                    Some(members) => {
                        members.edits.extend(members.in_value.then_some((at, b',')));
                        members.end();
                    }
                    None => {}
                }
                return Some(());
            }
            [b'<', b'<', ..] => {
                // A heredoc's last line must stay as it is, which leaves no room for a comma.
                self.give_up();
                let word = line()[2..].strip_prefix(b"-").unwrap_or(&line()[2..]);
                let mut lines = rest.split(|byte| *byte == b'\n');
                let mut length = 0;
                lines.find(|it| {
                    length += it.len() + 1;
                    it.trim_ascii() == word.trim_ascii()
                })?;
                self.at = at + length - 1;
            }
            [b'}' | b']' | b')', ..] => self.close(at)?,
            [byte, more @ ..] => self.token(at, *byte, more),
            [] => return None,
        }
        self.previous = rest[0];
        Some(())
    }

    fn token(&mut self, at: usize, byte: u8, more: &[u8]) {
        match (self.members(), byte) {
            (Some(members), b',') if members.in_value => members.end(),
            (Some(members), b'=' | b':') if members.has_key && !members.in_value => {
                members.edits.push((at, b','));
                members.count += 1;
                members.in_value = true;
            }
            (Some(members), b',' | b'?') if !members.in_value => self.give_up(),
            (Some(members), _) => members.has_key = true,
            (None, _) => {}
        }
        let is_loop = || more.trim_ascii_start().starts_with(b"for ");
        self.open.push(match byte {
            b'"' => Within::Quotes,
            b'{' if b"=([,:?>".contains(&self.previous) && !is_loop() => Within::Object(Members {
                edits: vec![(at, b'[')],
                ..Members::default()
            }),
            b'{' | b'[' | b'(' => Within::Other,
            _ => return,
        });
    }

    fn close(&mut self, at: usize) -> Option<()> {
        if let Within::Object(members) = self.open.pop()?
            && members.count > LONG
            && members.has_key == members.in_value
            && self.source[at] == b'}'
        {
            self.edits.extend(members.edits);
            self.edits.push((at, b']'));
        }
        Some(())
    }

    fn members(&mut self) -> Option<&mut Members> {
        match self.open.last_mut()? {
            Within::Object(members) => Some(members),
            _ => None,
        }
    }

    /// Leaves the innermost object to the plain parser.
    fn give_up(&mut self) {
        if let Some(innermost) = self.open.last_mut() {
            *innermost = Within::Other;
        }
    }
}

impl Members {
    fn end(&mut self) {
        if std::mem::take(&mut self.in_value) {
            self.has_key = false;
        }
    }
}
