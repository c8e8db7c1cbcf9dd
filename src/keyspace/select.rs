//! Narrows a keyspace that has already been grouped into patterns.

use anyhow::ensure;

use super::Keyspace;
use super::patterns::{Pattern, Selector};

/// Whether SCAN can match the text: a pattern as reports print it has placeholders, which are
/// known only once every key has been seen.
pub fn is_glob(text: &str) -> bool {
    !Selector::new(text).has_placeholder()
}

/// Keeps the patterns that `wanted` covers.
pub fn patterns(keyspace: &mut Keyspace, wanted: &str) -> anyhow::Result<()> {
    // A snapshot that was saved with this very glob holds just its keys.
    if keyspace.scan.pattern.as_deref() == Some(wanted) {
        return Ok(());
    }
    keyspace.scan.narrow_to(wanted);
    let selector = Selector::new(wanted);
    retain(keyspace, |pattern| selector.covers(pattern));
    // Nothing could also mean that the glob cuts through a pattern, so it must not read as 0 keys.
    ensure!(
        !keyspace.patterns.is_empty() || !keyspace.scan.complete,
        "--pattern covers none of the patterns; `ttlscope scan` lists them. Only on a live server \
         can a glob pick some of a pattern's keys"
    );
    Ok(())
}

/// Keeps the patterns of one database.
pub fn database(keyspace: &mut Keyspace, database: u32) -> anyhow::Result<()> {
    ensure!(
        keyspace.scan.databases.contains(&database),
        "the snapshot holds no keys of database {database}"
    );
    retain(keyspace, |pattern| pattern.databases.contains(&database));
    ensure!(
        (keyspace.patterns.iter()).all(|pattern| pattern.databases.len() == 1),
        "the snapshot counts database {database} together with others; save one with --db \
         {database}"
    );
    keyspace.scan.databases = vec![database];
    Ok(())
}

fn retain(keyspace: &mut Keyspace, keep: impl Fn(&Pattern) -> bool) {
    keyspace.patterns.retain(keep);
    keyspace.scan.count(&keyspace.patterns);
}
