//! Flags that say how logs are read.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, anyhow, ensure};
use encoding_rs::Encoding;
use jiff::Timestamp;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;
use regex::Regex;

use crate::config::Settings;
use crate::config::logs::{DateOrder, LogSettings};
use crate::config::prices::ModelPrice;
use crate::logs::{self, Field, Prices, ReadOptions};
use crate::units::Seconds;

#[derive(clap::Args)]
#[command(next_help_heading = "Reading logs")]
pub struct ReadArgs {
    /// Read only calls from this time on: 2027-01-04, "2027-01-04 09:00", or 7d for a week ago
    #[arg(long, value_name = "TIME")]
    since: Option<String>,

    /// Read only calls before this time
    #[arg(long, value_name = "TIME")]
    until: Option<String>,

    /// The zone of times that name none, such as Europe/Berlin or +08:00 [default: UTC]
    #[arg(long, alias = "timezone", alias = "tz", value_name = "ZONE", allow_hyphen_values = true)]
    time_zone: Option<String>,

    /// What comes first in 02/01/2027, where the log does not show it
    #[arg(long, value_name = "ORDER")]
    date_order: Option<DateOrder>,

    /// Where a home-made log keeps a field, such as prompt=req.body.q; repeatable
    #[arg(long = "field", value_name = "NAME=PATH", value_parser = mapped_field)]
    fields: Vec<(Field, String)>,

    /// Read lines of text by named groups, such as '^(?<time>\S+) Q: (?<prompt>.*)'
    #[arg(long, value_name = "REGEX")]
    line_regex: Option<String>,

    /// The encoding of files that are not UTF-8, such as windows-1251 [default: detected]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,

    /// Stop at the first broken line or value instead of reading past it
    #[arg(long)]
    strict: bool,

    /// USD per million input and output tokens, for calls that logged no cost; without MODEL=, for
    /// any model; repeatable
    #[arg(long = "price", value_name = "MODEL=IN/OUT", value_parser = model_price)]
    prices: Vec<(String, ModelPrice)>,

    /// Take prices from LiteLLM's model_prices_and_context_window.json
    #[arg(long, value_name = "FILE")]
    price_file: Option<PathBuf>,
}

impl ReadArgs {
    pub fn options(&self, settings: &Settings) -> anyhow::Result<ReadOptions> {
        let logs = &settings.logs;
        let time_zone = self.time_zone(settings)?;
        let lines = self.line_regex.as_deref().or(logs.line_regex.as_deref());
        let label = self.encoding.as_deref().or(logs.encoding.as_deref());
        Ok(ReadOptions {
            fields: Vec::new(),
            mapping: self.mapping(logs),
            line_regex: lines.map(line_regex).transpose()?,
            period: self.period(&time_zone)?,
            time_zone,
            date_order: self.date_order.or(logs.date_order),
            encoding: label.map(encoding).transpose()?,
            strict: self.strict || logs.strict,
            prices: self.prices(settings)?,
        })
    }

    pub fn time_zone(&self, settings: &Settings) -> anyhow::Result<TimeZone> {
        let name = self.time_zone.as_deref().or(settings.logs.time_zone.as_deref());
        name.map_or(Ok(TimeZone::UTC), time_zone)
    }

    fn period(&self, zone: &TimeZone) -> anyhow::Result<Option<Range<i64>>> {
        if self.since.is_none() && self.until.is_none() {
            return Ok(None);
        }
        let since = self.since.as_deref().map_or(Ok(i64::MIN), |text| moment(text, zone))?;
        let until = self.until.as_deref().map_or(Ok(i64::MAX), |text| moment(text, zone))?;
        ensure!(since < until, "--since must lie before --until");
        Ok(Some(since..until))
    }

    /// The paths that the flags give, and those in the settings for other fields.
    fn mapping(&self, logs: &LogSettings) -> Vec<(Field, String)> {
        let flagged = self.fields.iter().map(|(field, path)| (*field, path));
        let set = logs.fields.iter().map(|(name, path)| (name.0, path));
        let unflagged = set.filter(|(field, _)| self.fields.iter().all(|(it, _)| it != field));
        flagged.chain(unflagged).map(|(field, path)| (field, dotted(path))).collect()
    }

    fn prices(&self, settings: &Settings) -> anyhow::Result<Prices> {
        let mut prices = Prices::default();
        if let Some(file) = self.price_file.clone().or(settings.price_file()) {
            prices.load(&file)?;
        }
        let flagged = self.prices.iter().map(|(model, price)| (model, price));
        for (model, price) in settings.prices.models.iter().chain(flagged) {
            ensure!(
                price.is_valid(),
                "the price of {model} must be zero or more, in USD per million tokens"
            );
            prices.set(model, *price);
        }
        Ok(prices)
    }
}

fn mapped_field(text: &str) -> Result<(Field, String), String> {
    let parts = text.split_once('=').filter(|(_, path)| !path.trim().is_empty());
    let (name, path) = parts.ok_or("write it as NAME=PATH, such as prompt=req.body.q")?;
    Ok((Field::named(name.trim())?, path.to_owned()))
}

/// Lets a path be typed as for jq or JSONPath: `$.messages[0].text`.
fn dotted(path: &str) -> String {
    path.trim().trim_start_matches("$.").trim_start_matches('.').replace('[', ".").replace(']', "")
}

fn model_price(text: &str) -> Result<(String, ModelPrice), &'static str> {
    let (model, rates) = text.rsplit_once('=').unwrap_or((Prices::ANY_MODEL, text));
    let usd = |text: &str| text.trim().trim_start_matches('$').parse().ok();
    let rates = rates.split_once('/').and_then(|(input, output)| usd(input).zip(usd(output)));
    let (input, output) =
        rates.ok_or("write it in USD per million tokens, such as gpt-4o=2.5/10")?;
    Ok((model.trim().to_owned(), ModelPrice { input, output, cache_read: None, cache_write: None }))
}

fn time_zone(name: &str) -> anyhow::Result<TimeZone> {
    let zone = DateTimeParser::new().parse_time_zone(name.trim());
    zone.map_err(|_| {
        anyhow!("`{name}` is not a time zone; write it as Europe/Berlin, UTC or +08:00")
    })
}

/// A time, or an age, in milliseconds since 1970.
pub fn moment(text: &str, zone: &TimeZone) -> anyhow::Result<i64> {
    // A small number is an age in seconds, not a time in 1970.
    const YEAR_2000_MS: i64 = 946_684_800_000;
    let ago =
        || Some(Timestamp::now().as_millisecond() - 1000 * text.parse::<Seconds>().ok()?.0 as i64);
    let ms = logs::parse_time(text, zone)
        .filter(|&ms| ms >= YEAR_2000_MS || text.parse::<u64>().is_err())
        .or_else(ago);
    ms.with_context(|| format!("`{text}` is not a time; write it as 2027-01-04, 2027-01-04T09:00:00Z, or 7d for a week ago"))
}

fn line_regex(pattern: &str) -> anyhow::Result<Regex> {
    let regex = Regex::new(pattern).context("the regex for lines is not valid")?;
    ensure!(
        regex.capture_names().flatten().next().is_some(),
        "the regex for lines has no named group; add one such as (?<prompt>.*)"
    );
    Ok(regex)
}

fn encoding(label: &str) -> anyhow::Result<&'static Encoding> {
    Encoding::for_label(label.as_bytes()).with_context(|| {
        format!("`{label}` is not an encoding; write it as utf-8, windows-1252, gbk or shift_jis")
    })
}
