//! Documents for a terminal. Colour is only emphasis: nothing is lost without it.

use anstyle::{AnsiColor, Style};
use comfy_table::{
    CellAlignment, ColumnConstraint, ContentArrangement, ContentLineStyle, LineStyle, TableStyle,
    Width,
};
use unicode_width::UnicodeWidthStr;

use super::{Bar, Bars, Block, Column, Document, Table, escape};

const WIDTH: usize = 100;
/// Leaves room for what [`escape::ci_commands`] may add to a line.
const TEXT_WIDTH: usize = WIDTH - 2;
const LONGEST_BAR: usize = 50;
const LONGEST_LABEL: usize = 44;

const BOLD: Style = Style::new().bold();
const QUIET: Style = Style::new().dimmed();
const BAR: Style = AnsiColor::Blue.on_default();
const MARKED_BAR: Style = AnsiColor::Yellow.on_default();

pub fn render(document: &Document) -> String {
    let mut text = String::new();
    let mut after_heading = true;
    for block in &document.blocks {
        if !after_heading {
            text.push('\n');
        }
        after_heading = matches!(block, Block::Heading(_));
        text += &self::block(block);
    }
    text
}

fn block(block: &Block) -> String {
    match block {
        Block::Part(prose) => styled(&(paragraph(prose, "", "") + &"═".repeat(TEXT_WIDTH)), BOLD),
        Block::Plots { as_text, .. } => self::block(as_text),
        Block::Verdict(prose) | Block::Heading(prose) => styled(&paragraph(prose, "", ""), BOLD),
        Block::Text(prose) => paragraph(prose, "", ""),
        Block::Note(prose) => styled(&paragraph(prose, "", ""), QUIET),
        Block::Steps(steps) => (1..)
            .zip(steps)
            .map(|(n, [what, why])| {
                paragraph(what, &format!("{n}. "), "   ")
                    + &styled(&paragraph(why, "   ", "   "), QUIET)
            })
            .collect(),
        Block::List(items) => list(items),
        Block::Code(code) => escape::ci_commands(
            &code.lines().map(|line| format!("  {}\n", escape::controls(line))).collect::<String>(),
        ),
        Block::Table(cells) => table(cells),
        Block::Bars(chart) => bars(chart),
        Block::Next(steps) => styled("Next\n", BOLD) + &list(steps),
    }
}

fn styled(lines: &str, style: Style) -> String {
    lines.lines().map(|line| format!("{style}{line}{style:#}\n")).collect()
}

fn paragraph(prose: &str, first: &str, rest: &str) -> String {
    let options = textwrap::Options::new(TEXT_WIDTH)
        .initial_indent(first)
        .subsequent_indent(rest)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    escape::ci_commands(&(textwrap::fill(&escape::controls(prose), options) + "\n"))
}

fn list(items: &[String]) -> String {
    items.iter().map(|item| paragraph(item, "- ", "  ")).collect()
}

fn table(cells: &Table) -> String {
    let style = TableStyle::new()
        .header_lines(ContentLineStyle::none())
        .header_separator(LineStyle::none().fill('─'))
        .content_lines(ContentLineStyle::none());
    let mut table = comfy_table::Table::new();
    table
        .load_style(style)
        .set_content_arrangement(ContentArrangement::Dynamic)
        .set_width(TEXT_WIDTH as u16)
        .set_header(cells.columns.iter().map(|column| column.title()))
        .add_rows(cells.rows.iter().map(|row| row.iter().map(|cell| escape::controls(cell))));
    for (n, (column, kind)) in table.column_iter_mut().zip(&cells.columns).enumerate() {
        let padding = if n == 0 { 0 } else { 2 };
        column.set_padding((padding, 0));
        if let Column::Number(title) = kind {
            let figures = cells.rows.iter().filter_map(|row| row.get(n)).map(String::as_str);
            let least = widest(figures.chain(title.split(' '))) as u16 + padding;
            column.set_cell_alignment(CellAlignment::Right);
            column.set_constraint(ColumnConstraint::LowerBoundary(Width::Fixed(least)));
        }
    }
    escape::ci_commands(&(table.trim_fmt() + "\n"))
}

/// A bar of `length` cells, in eighths. Anything above zero shows.
pub fn bar(length: f64) -> String {
    const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let eighths = ((length * 8.0).round() as usize).max(usize::from(length > 0.0));
    "█".repeat(eighths / 8) + EIGHTHS[eighths % 8]
}

fn bars(chart: &Bars) -> String {
    let shortened = |bar: &Bar| shorten(&escape::controls(&bar.label), LONGEST_LABEL);
    let labels: Vec<_> = chart.bars.iter().map(shortened).collect();
    let label_width = widest(labels.iter().chain([&chart.label_title]));
    let figure_width = widest(chart.bars.iter().map(|bar| &bar.figure).chain([&chart.value_title]));
    let mark_width = widest(chart.bars.iter().map(mark));
    let room =
        TEXT_WIDTH.saturating_sub(label_width + figure_width + mark_width + 4).min(LONGEST_BAR);
    let start = |label: &str, figure: &str| {
        let gap = label_width - label.width() + 2 + figure_width - figure.width();
        escape::ci_commands(&format!("{label}{}{figure}", " ".repeat(gap)))
    };

    let mut text = styled(&start(&chart.label_title, &chart.value_title), QUIET);
    for ((item, label), length) in chart.bars.iter().zip(&labels).zip(chart.lengths()) {
        text += &start(label, &item.figure);
        let style = if item.mark.is_some() { MARKED_BAR } else { BAR };
        if length > 0.0 {
            text += &format!("  {style}{}{style:#}", bar(length * room as f64));
        }
        text += &mark(item);
        text.push('\n');
    }
    text
}

fn mark(bar: &Bar) -> String {
    bar.mark.as_ref().map(|mark| format!(" ◀ {}", escape::controls(mark))).unwrap_or_default()
}

fn widest(texts: impl Iterator<Item = impl AsRef<str>>) -> usize {
    texts.map(|text| text.as_ref().width()).max().unwrap_or(0)
}

fn shorten(label: &str, width: usize) -> String {
    if label.width() <= width {
        return label.to_owned();
    }
    let ends = label.char_indices().map(|(at, _)| at);
    let end = ends.take_while(|&at| label[..at].width() < width).last().unwrap_or(0);
    format!("{}…", &label[..end])
}
