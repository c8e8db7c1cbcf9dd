//! From results to text. A result becomes JSON as it is, and a [`Document`] for people, which
//! each format renders and escapes in one place.

pub mod csv;
mod destination;
mod document;
pub mod escape;
pub mod html;
pub mod json;
pub mod lint;
pub mod markdown;
mod plot;
pub mod redis;
mod report;
pub mod terminal;
pub mod traffic;

pub use destination::Destination;
pub use document::{Bar, Bars, Block, Column, Document, Table};
pub use plot::{Axis, Plot, Series, Unit};

/// A result that can be written in every common [`Format`].
pub trait Report: serde::Serialize {
    /// The result for people: the conclusion first, what to do next last.
    fn document(&self) -> Document;

    /// The result's main table for spreadsheets, with unrounded figures.
    fn rows(&self) -> csv::Rows;
}

/// The formats that every [`Report`] offers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Json,
    Markdown,
    Csv,
    Html,
}

/// A choice of formats for results of type `R`.
pub trait Render<R> {
    fn render(&self, report: &R) -> anyhow::Result<String>;
}

impl<R: Report> Render<R> for Format {
    fn render(&self, report: &R) -> anyhow::Result<String> {
        match self {
            Self::Table => Ok(terminal::render(&report.document())),
            Self::Json => json::render(report),
            Self::Markdown => Ok(markdown::render(&report.document())),
            Self::Html => Ok(html::render(&report.document())),
            Self::Csv => csv::render(&report.rows()),
        }
    }
}
