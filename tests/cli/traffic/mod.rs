//! `repeats`, `recommend` and `simulate`.

mod export;
mod judge;
mod recommend;
mod repeats;
mod simulate;

use serde_json::{Value, json};

use crate::support::Folder;
use crate::support::shop::Shop;

/// 2026-12-07T00:00:00Z.
const MONDAY: f64 = 1_796_601_600.0;

/// A call `seconds` into the week, with `more` fields.
fn call(seconds: impl Into<f64>, prompt: &str, more: Value) -> Value {
    let mut record = json!({"timestamp": MONDAY + seconds.into(), "prompt": prompt});
    record.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    record
}

/// A folder with these records in `log.jsonl`.
pub fn folder_with(records: impl IntoIterator<Item = Value>) -> Folder {
    let folder = Folder::new();
    folder.write(
        "log.jsonl",
        records.into_iter().map(|record| format!("{record}\n")).collect::<String>(),
    );
    folder
}

fn shop_folder(shop: Shop) -> Folder {
    folder_with(shop.visits().map(|visit| visit.record))
}

/// The entry of a report's `categories` with this name.
#[track_caller]
fn category<'a>(report: &'a Value, name: &str) -> &'a Value {
    let found =
        report["categories"].as_array().unwrap().iter().find(|category| category["name"] == name);
    found.unwrap_or_else(|| panic!("no category {name} in {:#}", report["categories"]))
}

#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

#[track_caller]
fn assert_near(value: &Value, expected: f64, tolerance: f64) {
    assert!(
        (number(value) - expected).abs() <= tolerance,
        "{value} is not within {tolerance} of {expected}"
    );
}
