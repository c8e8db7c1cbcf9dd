//! Documents as GitHub-flavoured Markdown.

use super::document::spans;
use super::{Bars, Block, Column, Document, Table, escape, terminal};

const LONGEST_BAR: f64 = 24.0;

pub fn render(document: &Document) -> String {
    escape::ci_commands(&document.blocks.iter().map(block).collect::<Vec<_>>().join("\n"))
}

fn block(block: &Block) -> String {
    match block {
        Block::Part(text) => format!("## {}\n", prose(text)),
        Block::Plots { as_text, .. } => self::block(as_text),
        Block::Verdict(text) => format!("**{}**\n", prose(text)),
        Block::Heading(text) => format!("### {}\n", prose(text)),
        Block::Text(text) | Block::Note(text) => prose(text) + "\n",
        Block::Steps(steps) => (1..)
            .zip(steps)
            .map(|(n, [what, why])| format!("{n}. **{}** {}\n", prose(what), prose(why)))
            .collect(),
        Block::List(items) => list(items),
        Block::Code(code) => {
            let fence = fence_for(code, 3);
            let lines: String =
                code.lines().map(|line| escape::controls(line).into_owned() + "\n").collect();
            format!("{fence}\n{lines}{fence}\n")
        }
        Block::Table(cells) => table(cells),
        Block::Bars(chart) => bars(chart),
        Block::Next(steps) => format!("### Next\n\n{}", list(steps)),
    }
}

fn prose(text: &str) -> String {
    spans(text).map(|(piece, is_code)| if is_code { code(piece) } else { plain(piece) }).collect()
}

/// Words that GitHub would turn into a link or a mention, escaped or not, go in code spans.
fn plain(text: &str) -> String {
    let word = |word: &str| {
        if word.contains("://") || word.contains("www.") || word.contains('@') {
            return code(word);
        }
        let mut escaped = String::with_capacity(word.len());
        for c in word.chars() {
            if "\\`*_[]<>#|~&$".contains(c) {
                escaped.push('\\');
            }
            escaped.push(c);
        }
        escaped
    };
    escape::controls(text).split(' ').map(word).collect::<Vec<_>>().join(" ")
}

fn code(text: &str) -> String {
    let (text, fence) = (escape::controls(text), fence_for(text, 1));
    let pad = if text.contains('`') || text.is_empty() { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// More backticks than the text has in a row.
fn fence_for(text: &str, at_least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(at_least.max(longest + 1))
}

fn list(items: &[String]) -> String {
    items.iter().map(|item| format!("- {}\n", prose(item))).collect()
}

/// A `|` ends a cell even inside a code span, unless a backslash stands before it.
fn row(cells: impl IntoIterator<Item = String>) -> String {
    let cells: Vec<_> =
        cells.into_iter().map(|cell| cell.replace("\\|", "|").replace('|', "\\|")).collect();
    format!("| {} |\n", cells.join(" | "))
}

fn table(table: &Table) -> String {
    let rule = |column: &Column| {
        if matches!(column, Column::Number(_)) { "--:" } else { "---" }.to_owned()
    };
    let cell = |(cell, column): (&String, &Column)| match column {
        Column::Literal(_) if !cell.is_empty() => code(cell),
        _ => plain(cell),
    };
    let body: String =
        table.rows.iter().map(|cells| row(cells.iter().zip(&table.columns).map(cell))).collect();
    row(table.columns.iter().map(|column| plain(column.title())))
        + &row(table.columns.iter().map(rule))
        + &body
}

fn bars(chart: &Bars) -> String {
    let mut text = row([plain(&chart.label_title), plain(&chart.value_title), String::new()])
        + "| --- | --: | --- |\n";
    for (bar, length) in chart.bars.iter().zip(chart.lengths()) {
        let mark = bar.mark.as_ref().map(|mark| format!(" ◀ {}", plain(mark))).unwrap_or_default();
        text += &row([
            plain(&bar.label),
            plain(&bar.figure),
            terminal::bar(length * LONGEST_BAR) + &mark,
        ]);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_stay_text() {
        let mut document = Document::default();
        let cells = ["`a` | <b>".to_owned(), "[x](y) <i> @team http://h/".to_owned()];
        document.table([Column::Literal("Key"), Column::Text("Note")], [cells.to_vec()]);
        assert_eq!(
            render(&document).lines().last(),
            Some(r"| `` `a` \| <b> `` | \[x\](y) \<i\> `@team` `http://h/` |")
        );
    }
}
