//! What vendors' tools accept in an INI file, and the parser would refuse or misread.

/// The text without comments at the ends of lines, and without nested settings. Those are indented
/// under a key with no value, as in AWS's `s3 =`, and must not pass for the section's own `region`
/// or `endpoint_url`. Every line keeps its number.
pub(crate) fn plain_ini(text: &str) -> String {
    // The indentation of the key that the following lines may be nested under.
    let mut outer = None;
    let lines = text.lines().map(|line| {
        let (indent, line) = (
            line.len() - line.trim_start().len(),
            without_comment(line.trim()),
        );
        if line.is_empty() || (outer.is_some_and(|it| indent > it) && !line.starts_with('[')) {
            return "";
        }
        let has_no_value = line.split_once('=').is_some_and(|(_, it)| it.is_empty());
        outer = has_no_value.then_some(indent);
        line
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// A mark inside a word or inside quotes is part of the value.
fn without_comment(line: &str) -> &str {
    let (mut quote, mut before) = (None, ' ');
    for (index, c) in line.char_indices() {
        let may_begin = before.is_whitespace() || (before == ']' && line.starts_with('['));
        match c {
            '"' | '\'' if quote == Some(c) => quote = None,
            '"' | '\'' if quote.is_none() => quote = Some(c),
            '#' | ';' if quote.is_none() && may_begin => return line[..index].trim_end(),
            _ => {}
        }
        before = c;
    }
    line
}
