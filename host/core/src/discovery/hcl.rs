//! Spells blocks and values as `terraform fmt` leaves them. Text stays text in all of them.

const INDENT: &str = "  ";
/// A longer list gets a line for each element.
const LONGEST_INLINE_LIST: usize = 60;
/// These mean something else as the bare key of an object.
const KEYWORDS: [&str; 6] = ["for", "if", "in", "null", "true", "false"];

/// What stands between a block's braces. Names and expressions are HCL already.
#[derive(Default)]
pub(super) struct Body {
    comments: Vec<String>,
    attributes: Vec<(String, String)>,
    blocks: Vec<String>,
}

impl Body {
    pub(super) fn comment(&mut self, text: &str) {
        self.comments.push(comment(text));
    }

    pub(super) fn set(&mut self, name: impl Into<String>, expression: impl Into<String>) {
        self.attributes.push((name.into(), expression.into()));
    }

    pub(super) fn nest(&mut self, header: &str, body: Self) {
        self.blocks.push(body.into_block(header));
    }

    pub(super) fn into_block(self, header: &str) -> String {
        format!("{header} {}", self.into_object())
    }

    /// Attributes of one line come first, so that they align as one group.
    pub(super) fn into_object(self) -> String {
        let (long, short): (Vec<_>, Vec<_>) =
            (self.attributes.into_iter()).partition(|(_, expression)| expression.contains('\n'));
        let width = short.iter().map(|(name, _)| name.chars().count()).max();
        let width = width.unwrap_or_default();
        let aligned = (short.iter()).map(|(name, value)| format!("{name:width$} = {value}"));
        let first: Vec<_> = self.comments.into_iter().chain(aligned).collect();
        let mut paragraphs = Vec::from_iter((!first.is_empty()).then(|| first.join("\n")));
        paragraphs.extend(long.iter().map(|(name, value)| format!("{name} = {value}")));
        paragraphs.extend(self.blocks);
        match paragraphs.is_empty() {
            true => "{}".to_owned(),
            false => format!("{{\n{}}}", indented(&paragraphs.join("\n\n"))),
        }
    }
}

fn indented(text: &str) -> String {
    let line = |line: &str| match line {
        "" => "\n".to_owned(),
        _ => format!("{INDENT}{line}\n"),
    };
    text.split('\n').map(line).collect()
}

pub(super) fn list(elements: &[String]) -> String {
    let inline = elements.join(", ");
    if inline.len() <= LONGEST_INLINE_LIST && !inline.contains('\n') {
        return format!("[{inline}]");
    }
    format!("[\n{}]", indented(&(elements.join(",\n") + ",")))
}

pub(super) fn key(text: &str) -> String {
    let is_bare = text.starts_with(|it: char| it.is_ascii_alphabetic())
        && (text.chars()).all(|it| it.is_ascii_alphanumeric() || "_-".contains(it))
        && !KEYWORDS.contains(&text);
    match is_bare {
        true => text.to_owned(),
        false => string(text),
    }
}

pub(super) fn string(text: &str) -> String {
    let mut quoted = String::from('"');
    for (at, letter) in text.char_indices() {
        let rest = &text[at + letter.len_utf8()..];
        match letter {
            '"' | '\\' => quoted.extend(['\\', letter]),
            '\n' => quoted.push_str("\\n"),
            '\r' => quoted.push_str("\\r"),
            '\t' => quoted.push_str("\\t"),
            '$' | '%' if rest.starts_with('{') => quoted.extend([letter, letter]),
            // Otherwise it would run into the doubled sign that follows.
            '$' | '%' if rest.trim_start_matches(['$', '%']).starts_with('{') => {
                quoted.push_str(&code_point(letter));
            }
            _ if is_unprintable(letter) => quoted.push_str(&code_point(letter)),
            _ => quoted.push(letter),
        }
    }
    quoted + "\""
}

/// One line, whatever the text holds.
pub(super) fn comment(text: &str) -> String {
    let letters = text.trim_end().chars();
    let spelled = letters.map(|it| match is_unprintable(it) {
        true => code_point(it),
        false => it.into(),
    });
    format!("# {}", spelled.collect::<String>())
}

fn code_point(letter: char) -> String {
    format!("\\u{:04x}", u32::from(letter))
}

/// These would end a line, move the cursor or reorder what a reader sees.
fn is_unprintable(letter: char) -> bool {
    letter.is_control()
        || matches!(
            letter,
            '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}'
        )
}
