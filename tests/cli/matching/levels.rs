use proptest::prelude::*;
use ttlscope::config::Settings;
use ttlscope::prompts::{Categories, Similar, content_words, normalize};

use super::{keyed, pairs};
use crate::support::Folder;

fn normalized(text: &str) -> String {
    let mut out = String::new();
    normalize(text, &mut out);
    out
}

/// The texts of these prompts at the `similar` level, under these settings.
fn similar(settings: &str, prompts: &[&str]) -> Vec<String> {
    let folder = Folder::new();
    folder.write("ttlscope.toml", settings);
    let found = keyed(&folder, &["--match", "similar", "--unmask"], prompts);
    let text = |prompt: &serde_json::Value| prompt["text"].as_str().unwrap().to_owned();
    found.iter().map(text).collect()
}

#[test]
fn the_documented_vectors_are_what_normalize_gives() {
    let page = include_str!("../../../docs/matching.md");
    let (_, rest) = page.split_once("```json").unwrap();
    let (block, _) = rest.split_once("```").unwrap();
    let vectors: Vec<(String, String)> = serde_json::from_str(block).unwrap();
    assert!(vectors.len() > 20);
    for (prompt, expected) in vectors {
        assert_eq!(normalized(&prompt), expected, "{prompt:?}");
    }
}

#[test]
fn similar_merges_every_same_pair_and_no_other() {
    for name in ["minimal-pairs.tsv", "more-pairs.tsv"] {
        let pairs = pairs(name);
        let prompts: Vec<_> = pairs.iter().flat_map(|(a, b, _)| [&**a, &**b]).collect();
        for ((a, b, same), texts) in pairs.iter().zip(similar("", &prompts).chunks(2)) {
            assert_eq!(texts[0] == texts[1], *same, "{a} / {b}: {texts:?}");
        }
    }
}

#[test]
fn an_owner_never_changes_places_with_what_is_owned() {
    for (a, b, same) in [
        ("Tim, the brother of Tod", "Tim's brother, Tod", false),
        ("who is the teacher's student", "who is the teacher of the student", false),
        ("call the kid's mother", "call the kid of the mother", false),
        ("The new king's wife was born in Rome", "The king's new wife was born in Rome", false),
        ("The former owner of the club was fined", "The owner of the former club was fined", false),
        ("Who's Tim's brother?", "who is Tim 's brother", true),
        ("where is my kid's card", "where's my child's card", true),
        ("tomorrow's weather in Oslo", "weather in Oslo tomorrow", true),
    ] {
        let texts = similar("", &[a, b]);
        assert_eq!(texts[0] == texts[1], same, "{a} / {b}: {texts:?}");
    }
}

#[test]
fn code_and_other_languages_keep_every_word() {
    let prompts = [
        "why does items = the_list fail",
        "quelle est la capitale des pays bas",
        "як повернути товари",
    ];
    assert_eq!(similar("", &prompts), prompts);
    assert_ne!(normalized("if a:\n    b()\n    c()"), normalized("if a:\n    b()\nc()"));
}

#[test]
fn settings_add_synonyms_fillers_and_words_to_keep() {
    let prompts = [
        "Acme, how do I get my money back?",
        "how do i get refunds",
        "会员费多少",
        "VIP费多少",
        "¿Dónde está la tienda, Acme?",
        "dónde está la tienda",
        "is The Edge free",
        "is Edge free",
    ];
    let merged = |settings| -> Vec<_> {
        let texts = similar(settings, &prompts);
        texts.chunks(2).map(|pair| pair[0] == pair[1]).collect()
    };
    assert_eq!(merged(""), [false, false, false, true]);
    let settings = r#"[matching]
        synonyms = [["refund", "Money Back"], ["會員", "vip"]]
        fillers = ["acme"]
        keep = ["The Edge"]"#;
    assert_eq!(merged(settings), [true, true, true, false]);
}

#[test]
fn a_long_shared_preamble_makes_no_prompts_alike() {
    let preamble = "You are a helpful assistant, and you answer briefly. ".repeat(2000);
    let prompts = ["return", "exchange"].map(|verb| format!("{preamble} How do I {verb} it?"));
    let texts = similar("", &[&prompts[0], &prompts[1]]);
    assert_ne!(texts[0], texts[1]);
}

#[test]
fn content_words_leave_out_the_small_ones() {
    let words: Vec<_> = content_words("what is the kettle 101 warranty 我的发票").collect();
    assert_eq!(words, ["kettle", "warranty", "发票"]);
}

#[test]
fn any_text_has_one_canonical_form_whatever_came_before() {
    let settings = Settings::default();
    let similar = Similar::new(&settings.matching);
    let categories = Categories::new(&settings).unwrap();
    let seasoned = std::cell::RefCell::new(similar.worker());
    let piece = "[a-z]{1,9}(s|ing|'s)?|[а-я]{1,7}|my|and|order|怎么|和|我|[ ,.'\"(-]|\\PC";
    let config = ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    proptest!(config, |(pieces in prop::collection::vec(piece, 0..12), gap in " ?")| {
        let raw = pieces.join(&gap);
        let text = normalized(&raw);
        categories.by_text(&raw, &text);
        let (mut fresh, mut seasoned) = (similar.worker(), seasoned.borrow_mut());
        prop_assert_eq!(fresh.canonical(&text), seasoned.canonical(&text));
    });
}
