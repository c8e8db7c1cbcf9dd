//! The `[logs]` table.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LogSettings {
    /// Where a home-made log keeps the parts of a request, such as `prompt = "req.body.q"`.
    pub fields: BTreeMap<FieldName, String>,
    /// Reads lines of text. Each named group is a field, such as `(?<prompt>.*)`.
    pub line_regex: Option<String>,
    /// The zone of times that name none, such as `Europe/Berlin` or `+08:00`. The default is UTC.
    pub time_zone: Option<String>,
    /// Whether 02/01/2027 has the day or the month first, where the log does not show it.
    pub date_order: Option<DateOrder>,
    /// The encoding of files that are not UTF-8, such as `windows-1251`. The default is to detect it.
    pub encoding: Option<String>,
    /// Stop at the first broken line or value instead of reading past it.
    pub strict: bool,
}

/// The name of a part of a request, checked as it is read so that an error can name its line.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct FieldName(#[schemars(with = "String")] pub crate::logs::Field);

impl TryFrom<String> for FieldName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        crate::logs::Field::named(&name).map(Self)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema, clap::ValueEnum)]
pub enum DateOrder {
    /// 02/01/2027 is 2 January.
    #[serde(rename = "dmy")]
    #[value(name = "dmy")]
    DayFirst,
    /// 02/01/2027 is 1 February.
    #[serde(rename = "mdy")]
    #[value(name = "mdy")]
    MonthFirst,
}
