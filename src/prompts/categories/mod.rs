//! Sorting requests by how long their answers last.

mod built_in;

use std::borrow::Cow;

use anyhow::{Context, ensure};
use regex::Regex;

use self::built_in::BuiltIn;
use super::keywords::Keywords;
use super::normalize::{is_code_block, prose};
use super::script::common_spelling;
use crate::config::Settings;
use crate::config::categories::{CategorySettings, FieldValues};
use crate::units::{DAY, Seconds, Share};

/// An entry that lives longer than this outlives a deploy.
const OWN_CEILING: u64 = DAY;

/// The built-in categories and the configured ones, with the rules that lead to them.
pub struct Categories {
    /// The most perishable first, so that of two rules that fit, the lower index wins.
    configured: Vec<(String, CategorySettings)>,
    keywords: Option<Keywords<u16>>,
    expressions: Vec<(Regex, u16)>,
    field_paths: Vec<String>,
    /// One for each of `field_paths`.
    field_rules: Vec<(FieldValues, u16)>,
}

/// What a prompt's text alone says about its category.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TextVerdict {
    rule: Option<u16>,
    built_in: BuiltIn,
    private: bool,
}

impl TextVerdict {
    /// Whether the prompt asks about the asker's own data or money, whichever category wins.
    pub fn is_private(self) -> bool {
        self.private
    }
}

/// How a category may be cached.
#[derive(Clone, Debug, PartialEq)]
pub struct Profile {
    /// The TTL in seconds without evidence of how long answers last; 0 if it is not cached.
    pub starting_ttl: u64,
    /// The longest TTL in seconds, jitter included; 0 if it is not cached.
    pub ceiling: u64,
    /// Answers belong to one user.
    pub private: bool,
    pub stale_budget: Option<Share>,
    pub reliable_invalidation: bool,
    pub current_ttl: Option<Seconds>,
    pub key_pattern: Option<String>,
}

impl Profile {
    fn new(name: &str, settings: &CategorySettings) -> Self {
        let built_in = BuiltIn::named(name);
        let (usual_start, usual_ceiling) =
            built_in.map_or((BuiltIn::Default.ttls().0, OWN_CEILING), BuiltIn::ttls);
        let start = settings.starting_ttl.map_or(usual_start, |ttl| ttl.0);
        let ceiling = settings.ceiling.map_or(usual_ceiling.max(start), |ttl| ttl.0);
        Self {
            starting_ttl: start.min(ceiling),
            ceiling: if start == 0 { 0 } else { ceiling },
            private: settings.private.unwrap_or(built_in.is_some_and(BuiltIn::is_private)),
            stale_budget: settings.stale_budget,
            reliable_invalidation: settings.reliable_invalidation,
            current_ttl: settings.current_ttl,
            key_pattern: settings.key_pattern.clone(),
        }
    }
}

impl Categories {
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        let mut configured: Vec<_> = settings.categories.clone().into_iter().collect();
        ensure!(
            configured.len() <= usize::from(u16::MAX),
            "the settings hold more than {} categories",
            u16::MAX
        );
        configured.sort_by_cached_key(|(name, category)| {
            let profile = Profile::new(name, category);
            (!profile.private, profile.ceiling, profile.starting_ttl)
        });
        let (mut phrases, mut expressions) = (Vec::new(), Vec::new());
        let (mut field_paths, mut field_rules) = (Vec::new(), Vec::new());
        for ((name, category), index) in configured.iter().zip(0..) {
            check(category).with_context(|| format!("in the settings, [categories.{name}]"))?;
            phrases.extend(category.keywords.iter().map(|word| (prose(word), index)));
            expressions.extend(category.regex.clone().map(|regex| (regex.0, index)));
            for (path, values) in &category.fields {
                field_paths.push(path.clone());
                field_rules.push((values.clone(), index));
            }
        }
        let keywords = (!phrases.is_empty()).then(|| Keywords::new(phrases));
        Ok(Self {
            configured,
            keywords: keywords.transpose()?,
            expressions,
            field_paths,
            field_rules,
        })
    }

    /// The paths of the log fields that rules test. [`Self::resolve`] takes their values in this order.
    pub fn fields(&self) -> &[String] {
        &self.field_paths
    }

    /// The names of the built-in categories and of the configured ones.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let built_in = BuiltIn::ALL.into_iter().map(|category| -> &str { category.name() });
        let unchanged = built_in.filter(|name| self.find(name).is_none());
        unchanged.chain(self.configured.iter().map(|(name, _)| name.as_str()))
    }

    pub fn by_text(&self, raw: &str, normalized: &str) -> TextVerdict {
        let text = if is_code_block(normalized) {
            Cow::Owned(prose(normalized))
        } else {
            common_spelling(normalized)
        };
        let mut rule = self.expressions.iter().find(|rule| rule.0.is_match(raw)).map(|rule| rule.1);
        if let Some(keywords) = &self.keywords {
            keywords.find(&text, |found| rule = rule.into_iter().chain([found.label]).min());
        }
        let built_in = built_in::classify(&text);
        let private_by_rule = rule.is_some_and(|index| {
            let (name, category) = &self.configured[usize::from(index)];
            Profile::new(name, category).private
        });
        TextVerdict { rule, built_in, private: built_in.is_private() || private_by_rule }
    }

    /// The name of a request's category: by a configured rule, else as logged, else by the built-in
    /// keywords, of which `personal` and `money` also win over what was logged.
    pub fn resolve<'a>(
        &'a self,
        verdict: TextVerdict,
        logged: Option<&'a str>,
        fields: &[Option<&str>],
    ) -> &'a str {
        let by_field = (self.field_rules.iter().zip(fields))
            .find(|((wanted, _), value)| value.is_some_and(|value| wanted.contains(value)))
            .map(|((_, index), _)| *index);
        if let Some(index) = verdict.rule.into_iter().chain(by_field).min() {
            return &self.configured[usize::from(index)].0;
        }
        let logged = logged.map(str::trim).filter(|name| !name.is_empty());
        let category = match logged {
            None => verdict.built_in,
            Some(name) => match (BuiltIn::named(name), verdict.built_in.is_private()) {
                (Some(logged), true) => logged.min(verdict.built_in),
                (None, true) => verdict.built_in,
                (Some(logged), false) => logged,
                (None, false) => return self.find(name).map_or(name, |(name, _)| name),
            },
        };
        self.find(category.name()).map_or(category.name(), |(name, _)| name)
    }

    /// How the named category may be cached. Any name is known: a log may bring its own.
    pub fn profile(&self, name: &str, keyed_by_user: bool) -> Profile {
        let profile = match self.find(name) {
            Some((_, settings)) => Profile::new(name, settings),
            None => Profile::new(name, &CategorySettings::default()),
        };
        if profile.private && !keyed_by_user {
            return Profile { starting_ttl: 0, ceiling: 0, ..profile };
        }
        profile
    }

    fn find(&self, name: &str) -> Option<&(String, CategorySettings)> {
        self.configured.iter().find(|(known, _)| known.eq_ignore_ascii_case(name))
    }
}

fn check(category: &CategorySettings) -> anyhow::Result<()> {
    if let (Some(start), Some(ceiling)) = (category.starting_ttl, category.ceiling) {
        ensure!(
            start <= ceiling,
            "`starting_ttl` ({start}) is above `ceiling` ({ceiling}); lower the one or raise the other"
        );
    }
    let is_blank = |keyword: &String| matches!(prose(keyword).as_str(), "" | "*");
    ensure!(
        !category.keywords.iter().any(is_blank),
        "an empty keyword would match every prompt; remove it"
    );
    Ok(())
}
