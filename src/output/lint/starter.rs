//! The `ttlscope.toml` that `init` writes.

use crate::keyspace::Keyspace;
use crate::keyspace::patterns::{self, Pattern, Profile, Role};
use crate::output::escape;
use crate::units::{count, counted, duration};

const TEMPLATE: &str = include_str!("starter.toml");
const MOST_PATTERNS: usize = 40;
/// A smaller family may be gone by the next scan, and its table would then match nothing.
const LASTING_KEYS: u64 = 20;

/// Settings that change no result until they are edited, with a table for each large pattern.
pub fn render(keyspace: Option<&Keyspace>) -> String {
    let Some(keyspace) = keyspace else {
        return TEMPLATE.to_owned();
    };
    let profiles = patterns::profiles(&keyspace.patterns, &[]);
    let all = keyspace.patterns.iter().zip(&profiles);
    let tables: String = (all.filter(|(_, profile)| profile.persists.is_none()))
        .take(MOST_PATTERNS)
        .map(|(pattern, profile)| table(pattern, profile))
        .collect();
    let subject = escape::controls(&keyspace.scan.subject()).into_owned();
    let partial = if keyspace.scan.complete { "" } else { "\n# The scan was incomplete." };
    escape::ci_commands(&format!(
        "{TEMPLATE}\n# The largest patterns of {subject},\n\
         # without the queues of known libraries. Roles are guesses, and the surer ones are switched on.\
         {partial}\n{tables}"
    ))
}

fn table(pattern: &Pattern, profile: &Profile) -> String {
    let mut facts = vec![counted(pattern.keys, "key")];
    facts.extend((pattern.no_ttl > 0).then(|| format!("{} without a TTL", count(pattern.no_ttl))));
    facts.extend(pattern.ttls.max().map(|ttl| format!("up to {} left", duration(ttl as f64))));
    facts.extend(profile.library.map(|library| format!("looks like {library}")));
    // A configured queue may persist, which a guess must not decide. `*` would match other keys.
    let is_sure = !matches!(profile.role, Role::Unknown | Role::Queue)
        && pattern.keys >= LASTING_KEYS
        && !pattern.text.contains("{word}")
        && !pattern.text.contains('*');
    let off = if is_sure { "" } else { "# " };
    let quoted = crate::output::json::line(&pattern.text).unwrap_or_default();
    let persist = if pattern.no_ttl > 0 { "# persist = true\n" } else { "" };
    format!(
        "\n# {}\n{off}[[patterns]]\n{off}pattern = {quoted}{off}role = \"{}\"\n{persist}",
        facts.join(", "),
        profile.role
    )
}
