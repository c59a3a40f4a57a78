//! Two-column text. Everything passes through [`inert`] here, so callers need not.

use std::fmt::Write;

use console::{Style, measure_text_width, truncate_str};

use crate::terminal::inert;

const INDENT: usize = 4;
/// Where the right column starts, unless a block's left column is wider.
const COLUMN: usize = 50;
const WIDEST_COLUMN: usize = 72;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sign {
    Add,
    Remove,
    Change,
    Replace,
    Read,
    Warning,
    Detail,
    Plain,
}

impl Sign {
    fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+ ",
            Self::Remove => "- ",
            Self::Change => "~ ",
            Self::Replace => "± ",
            Self::Read => "< ",
            Self::Warning => "! ",
            Self::Detail | Self::Plain => "",
        }
    }

    fn style(self) -> Style {
        match self {
            Self::Add => Style::new().green(),
            Self::Remove | Self::Replace => Style::new().red(),
            Self::Change | Self::Warning => Style::new().yellow(),
            Self::Read => Style::new().cyan(),
            Self::Detail => Style::new().dim(),
            Self::Plain => Style::new(),
        }
    }
}

struct Row {
    depth: usize,
    sign: Sign,
    left: String,
    right: String,
    /// The width that the right column must end within, and what to end it with if it is cut.
    fit: Option<(usize, String)>,
}

impl Row {
    fn indent(&self) -> usize {
        self.depth * INDENT
    }

    /// The right column as it is shown on a line of its own, if it is too long even for that.
    fn cut(&self) -> Option<String> {
        let (width, ending) = self.fit.as_ref()?;
        let room = width.saturating_sub(self.indent() + INDENT);
        let room = room.max(measure_text_width(ending));
        (measure_text_width(&self.right) > room)
            .then(|| truncate_str(&self.right, room, ending).into_owned())
    }
}

/// Rows that line up with each other.
#[derive(Default)]
pub(super) struct Block(Vec<Row>);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Medium {
    Terminal,
    /// Uncoloured, with signs in the first column, where a `diff` highlighter looks for them.
    Diff,
}

impl Block {
    pub(super) fn row(&mut self, depth: usize, sign: Sign, left: &str, right: &str) {
        self.0.push(Row {
            depth,
            sign,
            left: inert(left).into_owned(),
            right: inert(right).into_owned(),
            fit: None,
        });
    }

    /// A row whose right column moves to the next line if it would pass the width in `fit`. If it is
    /// still too long there, it is cut and gets the ending in `fit`.
    pub(super) fn fitted_row(
        &mut self,
        depth: usize,
        sign: Sign,
        left: &str,
        right: &str,
        fit: (usize, String),
    ) {
        self.row(depth, sign, left, right);
        if let Some(row) = self.0.last_mut() {
            row.fit = Some(fit);
        }
    }

    pub(super) fn is_cut(&self) -> bool {
        self.0.iter().any(|row| row.cut().is_some())
    }

    pub(super) fn line(&mut self, depth: usize, sign: Sign, text: &str) {
        self.row(depth, sign, text, "");
    }

    fn write(&self, medium: Medium, text: &mut String) {
        let width = |row: &Row| {
            row.indent() + row.sign.symbol().chars().count() + measure_text_width(&row.left)
        };
        let paired = self.0.iter().filter(|row| !row.right.is_empty());
        let widths = paired.map(width).filter(|width| *width <= WIDEST_COLUMN);
        let column = widths.fold(COLUMN, usize::max);
        for row in &self.0 {
            let (indent, symbol) = (" ".repeat(row.indent()), row.sign.symbol());
            let _ = match medium {
                Medium::Diff => write!(text, "{symbol}{indent}{}", row.left),
                Medium::Terminal => {
                    let left = row.sign.style().apply_to(format!("{symbol}{}", row.left));
                    write!(text, "{indent}{left}")
                }
            };
            if !row.right.is_empty() {
                let gap = column.saturating_sub(width(row)) + 2;
                let end = width(row) + gap + measure_text_width(&row.right);
                let _ = match row.fit.as_ref().is_some_and(|(most, _)| end > *most) {
                    true => {
                        let right = row.cut().unwrap_or_else(|| row.right.clone());
                        write!(text, "\n{indent}{:INDENT$}{right}", "")
                    }
                    false => write!(text, "{:gap$}{}", "", row.right),
                };
            }
            text.push('\n');
        }
    }
}

/// With an empty line between blocks.
pub(super) fn join(blocks: &[Block], medium: Medium) -> String {
    let mut text = String::new();
    for block in blocks.iter().filter(|block| !block.0.is_empty()) {
        if !text.is_empty() {
            text.push('\n');
        }
        block.write(medium, &mut text);
    }
    text
}
