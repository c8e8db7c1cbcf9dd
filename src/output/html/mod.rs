//! Documents as one HTML file that loads nothing and runs nothing.

mod scale;
mod svg;

use super::document::spans;
use super::{Bars, Block, Column, Document, Table, escape};

const TITLE: &str = "Cache report";
/// A cell longer than this may be broken anywhere, and keeps a width that can be read.
const LONG_CELL: usize = 28;

pub fn render(document: &Document) -> String {
    let body: String = document.blocks.iter().map(block).collect();
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <title>{TITLE}</title>\n<style>\n{}</style>\n</head>\n<body>\n<h1>{TITLE}</h1>\n{}</body>\n</html>\n",
        include_str!("page.css"),
        escape::ci_commands(&body),
    )
}

fn block(block: &Block) -> String {
    match block {
        Block::Verdict(words) => format!("<p class=\"verdict\">{}</p>\n", prose(words)),
        Block::Part(words) => format!("<h2>{}</h2>\n", prose(words)),
        Block::Heading(words) => format!("<h3>{}</h3>\n", prose(words)),
        Block::Text(words) => format!("<p>{}</p>\n", prose(words)),
        Block::Note(words) => format!("<p class=\"note\">{}</p>\n", prose(words)),
        Block::Steps(steps) => {
            let items = steps
                .iter()
                .map(|[what, why]| format!("<li><b>{}</b><br>{}</li>\n", prose(what), prose(why)));
            format!("<ol>\n{}</ol>\n", items.collect::<String>())
        }
        Block::List(items) => list(items),
        Block::Code(code) => {
            format!("<pre>{}</pre>\n", code.lines().map(text).collect::<Vec<_>>().join("\n"))
        }
        Block::Table(cells) => table(cells),
        Block::Bars(chart) => bars(chart),
        Block::Plots { plots, .. } => format!(
            "<div class=\"plots\">\n{}</div>\n",
            plots.iter().filter_map(svg::figure).collect::<String>()
        ),
        Block::Next(steps) => format!("<h3>Next</h3>\n{}", list(steps)),
    }
}

/// Safe between tags and inside a quoted attribute.
fn text(text: &str) -> String {
    html_escape::encode_quoted_attribute(&escape::controls(text)).into_owned()
}

fn prose(words: &str) -> String {
    let span = |(piece, is_code)| {
        if is_code { format!("<code>{}</code>", text(piece)) } else { text(piece) }
    };
    spans(words).map(span).collect()
}

fn list(items: &[String]) -> String {
    format!(
        "<ul>\n{}</ul>\n",
        items.iter().map(|item| format!("<li>{}</li>\n", prose(item))).collect::<String>()
    )
}

fn frame(class: &str, head: &str, rows: impl Iterator<Item = String>) -> String {
    format!(
        "<div class=\"scroll\"><table{class}>\n<thead><tr>{head}</tr></thead>\n{}</table></div>\n",
        rows.collect::<String>()
    )
}

fn table(table: &Table) -> String {
    let title = |column: &Column| match column {
        Column::Number(title) => format!("<th class=\"number\">{}</th>", text(title)),
        _ => format!("<th>{}</th>", text(column.title())),
    };
    let cell = |(cell, column): (&String, &Column)| {
        let class = if cell.len() > LONG_CELL { " class=\"long\"" } else { "" };
        match column {
            Column::Number(_) => format!("<td class=\"number\">{}</td>", text(cell)),
            Column::Literal(_) => format!("<td{class}><code>{}</code></td>", text(cell)),
            Column::Text(_) => format!("<td{class}>{}</td>", text(cell)),
        }
    };
    let row = |cells: &Vec<String>| {
        format!("<tr>{}</tr>\n", cells.iter().zip(&table.columns).map(cell).collect::<String>())
    };
    frame("", &table.columns.iter().map(title).collect::<String>(), table.rows.iter().map(row))
}

fn bars(chart: &Bars) -> String {
    let head = format!(
        "<th>{}</th><th class=\"number\">{}</th><th></th>",
        text(&chart.label_title),
        text(&chart.value_title)
    );
    let rows = chart.bars.iter().zip(chart.lengths()).map(|(bar, length)| {
        let width = if length > 0.0 { (length * 100.0).max(0.4) } else { 0.0 };
        format!(
            "<tr{}><td>{}</td><td class=\"number\">{}</td><td><svg aria-hidden=\"true\"><rect width=\"{width:.1}%\" height=\"14\" rx=\"2\"/></svg>{}</td></tr>\n",
            if bar.mark.is_some() { " class=\"marked\"" } else { "" },
            text(&bar.label),
            text(&bar.figure),
            bar.mark.as_ref().map(|mark| format!("▲ {}", text(mark))).unwrap_or_default(),
        )
    });
    frame(" class=\"bars\"", &head, rows)
}
