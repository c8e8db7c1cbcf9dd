//! Flags that say how logs are read.

use std::path::PathBuf;

use anyhow::{Context, anyhow, ensure};
use encoding_rs::Encoding;
use jiff::Timestamp;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;
use regex::Regex;

use crate::config::Settings;
use crate::config::logs::DateOrder;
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
        let time_zone = self
            .time_zone
            .as_deref()
            .or(logs.time_zone.as_deref())
            .map_or(Ok(TimeZone::UTC), time_zone)?;
        let moment = |text: &Option<String>| {
            text.as_deref().map(|text| moment(text, &time_zone)).transpose()
        };
        let (since, until) = (moment(&self.since)?, moment(&self.until)?);
        let period = since.or(until).map(|_| since.unwrap_or(i64::MIN)..until.unwrap_or(i64::MAX));
        ensure!(
            period.as_ref().is_none_or(|period| !period.is_empty()),
            "--since must lie before --until"
        );

        let is_overridden = |field| self.fields.iter().any(|(flagged, _)| *flagged == field);
        let set = logs
            .fields
            .iter()
            .map(|(name, path)| (name.0, path))
            .filter(|(field, _)| !is_overridden(*field));
        let mapping = self.fields.iter().map(|(field, path)| (*field, path)).chain(set);
        Ok(ReadOptions {
            fields: Vec::new(),
            mapping: mapping.map(|(field, path)| (field, dotted(path))).collect(),
            line_regex: self
                .line_regex
                .as_deref()
                .or(logs.line_regex.as_deref())
                .map(line_regex)
                .transpose()?,
            period,
            time_zone,
            date_order: self.date_order.or(logs.date_order),
            encoding: self
                .encoding
                .as_deref()
                .or(logs.encoding.as_deref())
                .map(encoding)
                .transpose()?,
            strict: self.strict || logs.strict,
            prices: self.prices(settings)?,
        })
    }

    fn prices(&self, settings: &Settings) -> anyhow::Result<Prices> {
        let mut prices = Prices::default();
        let set_file = settings.prices.file.as_ref().map(|file| settings.folder.join(file));
        if let Some(file) = self.price_file.as_ref().or(set_file.as_ref()) {
            prices.load(file)?;
        }
        for (model, price) in settings
            .prices
            .models
            .iter()
            .chain(self.prices.iter().map(|(model, price)| (model, price)))
        {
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

fn moment(text: &str, zone: &TimeZone) -> anyhow::Result<i64> {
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
