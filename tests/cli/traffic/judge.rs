//! TTLs advised on one week, judged on the next against the generator's truth.

use std::collections::HashMap;

use super::{category, number, shop_folder};
use crate::support::shop::{Shop, Visit};

const CEILINGS: [(&str, f64); 3] =
    [("factual", 86_400.0), ("guide", 21_600.0), ("realtime", 1_800.0)];

/// The hits, and the expected stale ones among them, of a cache that knows the real questions.
pub fn truth(visits: &[Visit], name: &str, ttl_seconds: f64) -> (f64, f64) {
    let (mut entries, mut hits, mut stale) = (HashMap::new(), 0.0, 0.0);
    for visit in visits.iter().filter(|visit| visit.category == name && visit.question.is_some()) {
        let now = visit.time_ms as f64;
        let (asked, stored) = entries.entry(visit.question).or_insert((0.0, 0.0));
        if now >= *stored + ttl_seconds * 1000.0 {
            (*asked, *stored) = (now, now + number(&visit.record["latency_ms"]));
        } else if now >= *stored {
            hits += 1.0;
            stale += visit.chance_of_change((now - *asked) / 1000.0);
        }
    }
    (hits, stale)
}

fn judge(shop: Shop) -> serde_json::Value {
    let shop = Shop { requests: 30_000, ..shop };
    let advice = shop_folder(shop).json(&["recommend", "log.jsonl", "--match", "similar"]);
    let next_week: Vec<_> = Shop { week: 1, ..shop }.visits().collect();
    let (mut all_hits, mut all_best) = (0.0, 0.0);
    for (name, ceiling) in CEILINGS {
        let (ttl, jitter) = (
            number(&category(&advice, name)["ttl_seconds"]),
            number(&category(&advice, name)["jitter_seconds"]),
        );
        let (hits, stale) = truth(&next_week, name, ttl + jitter / 2.0);
        let in_hindsight =
            (0..40).map(|step| truth(&next_week, name, ceiling / 1.25_f64.powi(step)));
        let best = in_hindsight.into_iter().find(|(hits, stale)| *stale <= 0.01 * hits).unwrap().0;
        assert!(ttl + jitter <= ceiling, "{name}: {ttl} + {jitter}");
        assert!(stale <= 0.015 * hits, "{name} at {ttl} s: {stale} of {hits} hits are stale");
        assert!(hits >= 0.7 * best, "{name} at {ttl} s: {hits} hits, where {best} were possible");
        (all_hits, all_best) = (all_hits + hits, all_best + best);
    }
    assert!(all_hits >= 0.88 * all_best, "{all_hits} hits, where {all_best} were possible");
    advice
}

#[test]
fn ttls_fall_from_factual_to_realtime_without_a_category_field() {
    let advice = judge(Shop { logs_category: false, ..Shop::default() });
    let ttls = CEILINGS.map(|(name, _)| number(&category(&advice, name)["ttl_seconds"]));
    assert!(ttls[0] > ttls[1] && ttls[1] > ttls[2], "{ttls:?}");
    assert_eq!(category(&advice, "personal")["limited_by"], "privacy");
    assert_eq!(category(&advice, "default")["limited_by"], "repeats");
    assert_eq!(category(&advice, "realtime")["limited_by"], "freshness");
    assert_eq!(category(&advice, "guide")["fast_changing"], serde_json::json!([]));

    let check = &category(&advice, "guide")["check"];
    super::assert_near(
        &check["replayed"]["hit_rate"],
        number(&check["predicted"]["hit_rate"]),
        0.05,
    );
    let life = number(&category(&advice, "realtime")["change"]["median_life_seconds"]) / 3_600.0;
    assert!((3.5..7.0).contains(&life), "{life} h, where it is 5 h");
}

#[test]
fn faster_change_takes_ttls_below_their_usual_range() {
    let advice = judge(Shop { pace: 4.0, ..Shop::default() });
    assert!(number(&category(&advice, "guide")["ttl_seconds"]) < 3_600.0);
}

#[test]
fn a_few_fast_questions_among_static_ones_are_found_and_named() {
    let advice = judge(Shop { mixed: true, ..Shop::default() });
    let factual = category(&advice, "factual");
    assert!(factual["fast_changing"][0]["prompt"].as_str().unwrap().contains("Ember desk lamp"));
    assert!(
        number(&factual["after_split"]["ttl_seconds"]) > 10.0 * number(&factual["ttl_seconds"])
    );
}
