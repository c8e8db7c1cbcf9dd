//! Seeded simulations of healthy keyspaces, and of the same with a burst.

use std::f64::consts::TAU;

use fastrand::Rng;

use super::*;

const NOW: i64 = 1_800_000_000;

/// A keyspace as seconds until each key expires.
struct Simulated {
    left: Vec<u32>,
    ttl: u32,
}

impl Simulated {
    /// The traffic takes turns by `trial`; its size is between `keys`, evenly on a log scale.
    fn healthy(trial: u64, keys: Range<f64>, random: &mut Rng) -> Self {
        let keys = (keys.start * (keys.end / keys.start).powf(random.f64())) as usize;
        let ttl = random.choice([600, 1800, 3600, 14_400, 86_400]).unwrap();
        let (phase, step_at, step) = (random.f64(), random.u32(..ttl), 0.1 + random.f64() / 2.0);
        let is_rising = random.bool();
        let mut left = Vec::with_capacity(keys);
        while left.len() < keys {
            let at = random.u32(..ttl);
            let daily = 0.55 + 0.45 * (TAU * (f64::from(at) / 86_400.0 + phase)).sin();
            let (at, weight, batch) = match trial % 6 {
                0 => (at, 1.0, 1),
                1 => (at, daily, 1),
                2 => (at, if (at < step_at) == is_rising { step } else { 1.0 }, 1),
                3 => (at, daily, 50),
                4 => (at, 1.0, if random.u8(..50) == 0 { 50 } else { 1 }),
                _ => (at % random.choice([60, 300, ttl]).unwrap(), 1.0, 1),
            };
            if random.f64() < weight {
                left.extend(std::iter::repeat_n(at, batch));
            }
        }
        Self { left, ttl }
    }

    fn clusters(&self) -> Vec<Cluster> {
        let expiries = Tally::of(self.left.iter().map(|left| NOW as u32 + left).collect());
        find(&expiries, NOW, expiries.max().unwrap() - NOW, ALPHA / 2.0)
    }

    /// Adds from one to three times the smallest burst that must be found. Returns when it starts.
    fn add_burst(&mut self, random: &mut Rng) -> u32 {
        let (width, start) = (random.u32(1..=60), random.u32(130..self.ttl - 60));
        let rate = |span: Range<u32>| {
            self.left.iter().filter(|left| span.contains(left)).count() as f64 / span.len() as f64
        };
        let around = rate(start - 120..start).max(rate(start..start + 180));
        let least = (4.0 * around * f64::from(width)).max(self.left.len() as f64 / 49.0).max(500.0);
        let keys = least * 3_f64.powf(random.f64());
        self.left.extend((0..keys as usize).map(|_| start + random.u32(..width)));
        start
    }
}

fn false_alarms(trials: u64, keys: Range<f64>) -> usize {
    let is_alarm = |&trial: &u64| {
        let keyspace = Simulated::healthy(trial, keys.clone(), &mut Rng::with_seed(trial));
        !keyspace.clusters().is_empty()
    };
    (0..trials).filter(is_alarm).count()
}

#[test]
fn under_one_in_a_hundred_healthy_keyspaces_raise_an_alarm() {
    let (small, large) = (false_alarms(600, 300.0..30_000.0), false_alarms(12, 30_000.0..1e6));
    println!("false alarms: {small} of 600 small keyspaces, {large} of 12 large ones");
    assert!(small + large < 6, "{small} + {large}");
}

#[test]
fn bursts_are_found_and_the_advised_jitter_clears_them() {
    let (trials, mut found, mut cleared) = (300, 0, 0);
    for trial in 0..trials {
        let mut random = Rng::with_seed(trial);
        let mut keyspace = Simulated::healthy(trial, 300.0..30_000.0, &mut random);
        let start = NOW + i64::from(keyspace.add_burst(&mut random));
        let is_there = |cluster: &Cluster| (cluster.at.as_second() - start).abs() <= 60;
        found += u64::from(keyspace.clusters().iter().any(is_there));

        let jitter = jitter(keyspace.ttl.into()) as u32;
        keyspace.left.iter_mut().for_each(|left| *left += random.u32(..=jitter));
        cleared += u64::from(keyspace.clusters().is_empty());
    }
    println!("of {trials} bursts, {found} found and {cleared} cleared");
    assert!(found * 100 >= trials * 95, "{found}");
    assert_eq!(cleared, trials);
}

#[test]
fn a_warm_up_is_found_at_any_ttl_and_cleared_by_its_jitter() {
    let mut random = Rng::with_seed(1);
    for ttl in [45, 60, 120, 300, 1800, 14_400, 7 * 86_400] {
        for keys in [500, 20_000] {
            let mut keyspace = Simulated { left: vec![ttl; keys], ttl };
            let found = keyspace.clusters();
            assert_eq!(
                found.iter().map(|c| (c.keys, c.seconds)).collect::<Vec<_>>(),
                [(keys as u64, 1)]
            );
            let jitter = jitter(ttl.into()) as u32;
            keyspace.left.iter_mut().for_each(|left| *left += random.u32(..=jitter));
            assert_eq!(keyspace.clusters(), [], "{keys} keys for {ttl} s");
        }
    }
    assert_eq!(jitter(1800), 300);
}

#[test]
fn a_recurring_job_has_a_period() {
    let mut random = Rng::with_seed(1);
    let mut keyspace = Simulated::healthy(0, 5000.0..5001.0, &mut random);
    keyspace.left.extend((0..3000).map(|n| 200 + n % 5 * 600 + random.u32(..2)));
    let clusters = keyspace.clusters();
    assert_eq!((clusters.len(), period(&clusters)), (5, Some(600)));
    assert_eq!(period(&clusters[..2]), None);
}
