//! What an answer says, apart from how it says it.

use smallvec::SmallVec;

use super::states::States;
use super::terms::{self, Kind};
use super::vocabulary::{Standing, Vocabulary};

/// In an answer with more capitalised words than this, they are headings and not names.
const MOST_NAMES: usize = 3;

/// The facts of one answer.
#[derive(Clone, Debug)]
pub struct Facts {
    /// Sorted term ids.
    terms: SmallVec<[u32; 4]>,
    /// The sum of the ids that are never dropped by mere rewording.
    firm: u32,
    states: States,
}

impl Facts {
    pub(super) fn of(answer: &str, vocabulary: &Vocabulary) -> Self {
        let (terms, states) = terms::read(answer);
        let names_count = terms.iter().filter(|term| term.kind == Kind::Name).count() <= MOST_NAMES;
        let mut facts = Self { terms: SmallVec::new(), firm: 0, states };
        for term in terms {
            let standing = vocabulary.standing(term.id);
            let is_fact = match (term.kind, standing) {
                (Kind::Pairing, _) => false,
                // A number that never holds may be a price that ticks, so it is never written off.
                (Kind::Number, _) | (_, Some(Standing::Firm | Standing::Lasting)) => true,
                (_, Some(Standing::Wording)) => false,
                (Kind::Name, None) if names_count => true,
                (_, None) => vocabulary.rare_words_last(),
            };
            if is_fact {
                facts.terms.push(term.id);
            }
            if standing == Some(Standing::Firm) {
                facts.firm = facts.firm.wrapping_add(term.id);
            }
        }
        facts
    }

    /// A fact that one answer merely adds is an aside. One that takes another's place is a change.
    pub fn differ(&self, other: &Self) -> bool {
        let has_more =
            |a: &Self, b: &Self| a.terms.iter().any(|id| b.terms.binary_search(id).is_err());
        self.firm != other.firm
            || self.states.contradict(other.states)
            || has_more(self, other) && has_more(other, self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn differ(a: &str, b: &str) -> bool {
        let vocabulary = Vocabulary::default();
        Facts::of(a, &vocabulary).differ(&Facts::of(b, &vocabulary))
    }

    #[test]
    fn rewording_is_no_change() {
        for (a, b) in [
            ("Returns are accepted for 30 days.", "Sure! You have 30 days. It takes 5 minutes."),
            ("It costs $1,200.50.", "Стоит 1200,5 долларов"),
            ("It is sold out.", "Sorry, that isn't currently in stock."),
            ("这款没有现货", "抱歉，已经售罄了"),
            ("1. Open the lid\n2. Rinse", "Wait 10 s, then rinse"),
            ("Ticket a81f0c22d9e4 says 4 days", "Ticket 77b1e09c5a3f says 4 days"),
            (
                "No problem, it is available. Ticket #48213.",
                "Yes, we have it in stock. Ticket #90377.",
            ),
        ] {
            assert!(!differ(a, b), "{a} / {b}");
        }
    }

    #[test]
    fn other_numbers_states_and_names_are_a_change() {
        for (a, b) in [
            ("Returns are accepted for 30 days.", "Returns are accepted for 14 days."),
            ("Rate: 1.5", "Rate: 15"),
            ("Rate: 0.125", "Rate: 125"),
            ("It is in stock.", "It is out of stock."),
            ("It is available.", "It is no longer available."),
            ("这款有货", "这款暂时缺货"),
            ("运费是8元", "运费是10元"),
            ("Товар в наличии.", "Товара нет в наличии."),
            ("Yes, you can.", "No, you can't."),
            ("It ships on Monday.", "It ships on Friday."),
        ] {
            assert!(differ(a, b), "{a} / {b}");
        }
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(7), ..Default::default() })]
        #[test]
        fn any_answer_agrees_with_itself_and_order_does_not_matter(a in "(\\PC|[0-9.,\n ]|in stock|不){0,40}", b in "\\PC{0,40}") {
            assert!(!differ(&a, &a));
            assert_eq!(differ(&a, &b), differ(&b, &a));
        }
    }
}
