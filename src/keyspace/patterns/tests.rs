use std::collections::BTreeSet;

use proptest::prelude::*;

use super::testing::{Maker, NOW_MS, patterns};
use super::*;

type Make = fn(&mut Maker, usize) -> String;

/// Families of keys, each with the pattern that a person would write.
const FAMILIES: &[(&str, Make)] = &[
    ("user:{int}:profile", |_, n| format!("user:{n}:profile")),
    ("sess:{token}", |m, _| format!("sess:{}", m.token("-_", 32))),
    ("sid_{token}", |m, _| format!("sid_{}", m.token("-_", 22))),
    ("blob:{token}", |m, _| format!("blob:{}=", m.token("+/", 43))),
    ("etag:{hex}", |m, _| format!("etag:{}", m.hex(8))),
    ("order{int}", |_, n| format!("order{}", n * 7919)),
    ("acct:{int}", |m, _| format!("acct:{}", m.0.i32(..))),
    ("grid:{int}:{int}", |_, n| format!("grid:{}:{}", n / 50, n % 50)),
    ("job-{uuid}.log", |m, _| format!("job-{}.log", m.uuid())),
    ("{cart:{int}}:items", |_, n| format!("{{cart:{n}}}:items")),
    ("reset_token_{email}", |m, _| format!("reset_token_{}@example.com", m.words(1..3, "."))),
    ("hits/{ip}/60", |_, n| match n % 2 {
        0 => format!("hits/10.0.{}.{}/60", n / 250, n % 250),
        _ => format!("hits/2001:db8::{n:x}/60"),
    }),
    ("member:{word}:inbox", |m, _| format!("member:{}:inbox", m.word())),
    ("site:/{path}", |m, _| format!("site:/{}", m.words(1..5, "/"))),
    ("phrase:{word}:{int}", |_, n| {
        format!("phrase:{}:{n}", ["en", "de", "fr", "es", "it", "pt", "ru", "zh", "ja"][n % 9])
    }),
    ("wishlist_{word}", |m, _| format!("wishlist_{}", m.word())),
    ("follows:{word}:{word}", |m, _| format!("follows:{}", m.words(2..3, ":"))),
    ("post:{word}", |m, _| format!("post:{}", m.words(2..7, "-"))),
    ("search:{text}", |m, n| format!("search:{}{}", m.words(1..9, " "), ["", "?"][n % 2])),
    ("page:https://shop.example.com/p/{word}?ref={int}", |m, n| {
        format!("page:https://shop.example.com/p/{}?ref={n}", m.word())
    }),
    ("问答:{text}", |_, n| {
        format!("问答:请问这个订单什么时候{}", char::from_u32(0x4e00 + n as u32).unwrap())
    }),
    ("feed:{int}:{epoch}", |_, n| format!("feed:{}:{}", n % 9, NOW_MS - n as i64)),
    ("at:{time}", |_, n| {
        format!("at:2026-12-01T{:02}:{:02}:{:02}Z", n / 3600, n / 60 % 60, n % 60)
    }),
    ("app.sessions.store{token}", |m, _| {
        format!("app.sessions.store{}", m.token("", 32).to_lowercase())
    }),
];

fn family(make: Make, size: usize, maker: &mut Maker) -> BTreeSet<String> {
    (0..size).map(|n| make(maker, n)).collect()
}

fn expiring(names: impl IntoIterator<Item = String>) -> Vec<(String, Option<u64>)> {
    names.into_iter().map(|name| (name, Some(60_000))).collect()
}

fn counts(patterns: &[Pattern]) -> BTreeSet<(&str, u64)> {
    patterns.iter().map(|p| (p.text.as_str(), p.keys)).collect()
}

#[test]
fn each_family_in_a_mixed_keyspace_is_one_pattern() {
    for size in [60, 400, 4000] {
        let mut maker = Maker::new(size as u64);
        let families: Vec<_> =
            (FAMILIES.iter()).map(|&(text, make)| (text, family(make, size, &mut maker))).collect();
        let expected = families.iter().map(|(text, names)| (*text, names.len() as u64));
        let found = patterns(expiring(families.iter().flat_map(|family| family.1.clone())));
        let (found, expected) = (counts(&found), expected.collect());
        let wrong: Vec<_> = found.symmetric_difference(&expected).collect();
        assert!(wrong.is_empty(), "{size}: {wrong:?}");
    }
}

#[test]
fn short_codes_of_many_shapes_are_one_pattern() {
    let codes: [Make; 3] = [
        |m, _| format!("url:{}", m.token("", 7)),
        |m, _| format!("url:{}", m.hex(6)),
        |m, _| format!("url:{}", m.token("", 10).to_uppercase()),
    ];
    for make in codes {
        let found = patterns(expiring(family(make, 2000, &mut Maker::new(1))));
        assert_eq!(found.len(), 1, "{:?}", counts(&found));
    }
}

#[test]
fn kinds_of_thing_stay_apart_and_tenants_do_not() {
    let mut maker = Maker::new(2);
    let mut names = Vec::new();
    for _ in 0..30 {
        let word = maker.word();
        names.extend((0..20).map(|n| format!("app:{word}:{n}")));
        names.extend((0..20).map(|n| format!("t:{word}:invoice:{n}")));
    }
    let found = patterns(expiring(names));
    assert_eq!(found[0].text, "t:{word}:invoice:{int}");
    assert_eq!(found.len(), 31);
}

#[test]
fn rare_keys_keep_their_names_and_counts_in_any_order_beside_crowds() {
    let mut maker = Maker::new(3);
    let crowds: [Make; 3] = [
        |m, _| format!("{}:basket", m.word()),
        |m, _| format!("shop:{}", m.words(1..4, "-")),
        |m, _| (0..m.0.usize(3..9)).map(|_| m.word() + &m.drawn(":/|#=;", 1)).collect(),
    ];
    let mut keys = expiring(crowds.iter().flat_map(|&make| family(make, 10_000, &mut maker)));
    keys.extend((0..500).map(|n| (format!("shop:offer:{n}"), (n > 0).then_some(1000))));
    keys.push(("zebra:motd:7".to_owned(), None));

    let in_order = patterns(keys.clone());
    maker.0.shuffle(&mut keys);
    let shuffled = patterns(keys.clone());
    let (a, b) = (counts(&in_order), counts(&shuffled));
    assert_eq!(a.symmetric_difference(&b).take(20).collect::<Vec<_>>(), [&("", 0); 0]);
    assert!(in_order == shuffled && shuffled.len() < 100, "{}", shuffled.len());
    assert_eq!(shuffled.iter().map(|p| p.keys).sum::<u64>(), keys.len() as u64);
    let leaks = shuffled.iter().filter(|p| p.no_ttl > 0);
    assert_eq!(
        leaks.map(|p| (p.text.as_str(), p.keys, p.no_ttl)).collect::<Vec<_>>(),
        [("shop:offer:{int}", 500, 1), ("zebra:motd:{int}", 1, 1)]
    );
}

#[test]
fn odd_names_are_counted_and_shown_safely() {
    let long = format!("big:{}", "z ".repeat(1 << 19));
    let names: [(&[u8], &str); 5] = [
        (b"", ""),
        (b"id:\xff\x00\x01", "id:{binary}"),
        (b"\xac\xed\x00\x05t\x00\x06user:7", "{binary}user:{int}"),
        (b"mail\x06\x163", "mail\\x06\\x16{int}"),
        (long.as_bytes(), "big:{rest}"),
    ];
    for (name, text) in names {
        assert_eq!(counts(&patterns([(name, None)])), [(text, 1)].into());
    }
}

#[test]
fn the_stored_form_reads_back_and_holds_no_secret() {
    let secrets = [
        "fl6u6sMmAmgXQh-WkZlt-oIMCNT26ErF",
        "ann.lee@example.com",
        "4111 1111 1111 1111",
        "13812345678",
        "203.0.113.9",
        "482913",
        "what is the balance of my account",
    ];
    let mut census = Census::default();
    let names = secrets.map(|secret| format!("otp:{secret}"));
    census.add(0, NOW_MS, names.iter().map(|name| (name.as_bytes(), Some(5000))));
    let unmasked = census.finish(&[]).into_patterns(true);
    assert!(names.iter().all(|name| unmasked.iter().any(|p| p.examples().contains(name))));

    let stored = serde_json::to_string(&unmasked).unwrap();
    assert!(!secrets.iter().any(|secret| stored.contains(&secret[..6])), "{stored}");
    let read: Vec<Pattern> = serde_json::from_str(&stored).unwrap();
    assert_eq!(serde_json::to_string(&read).unwrap(), stored);
}

#[test]
fn secrets_that_read_as_words_stay_out_of_patterns() {
    for (name, text) in [
        ("llm:1798903905354:What is my balance? I am Jane", "llm:{epoch}:{text}"),
        ("llm:I am Jane Roe at 1798903905354 today", "llm:{text} {epoch} {text}"),
        ("db:postgres://admin:SwordFish@db/prod", "db:postgres://{token}@db/prod"),
        ("q:/login?password=Summer!Time", "q:/login?password={token}"),
        ("invite:KQZT-WMXP-HRVB", "invite:{token}"),
        ("token:correcthorsebattery", "token:{token}"),
        ("session:user_settings", "session:user_settings"),
        ("tel:415_555_2671", "tel:{phone}"),
        ("wa:1798555012", "wa:{int}"),
        ("q2", "q2"),
    ] {
        assert_eq!(counts(&patterns([(name, None)])), [(text, 1)].into());
    }
}

#[test]
fn a_word_with_many_keys_is_a_kind_and_no_name() {
    let names = (0..20).flat_map(|n| {
        [format!("user:presence:web:{n}"), format!("user:geo:web:{n}"), format!("rl/{n}/login/5/m")]
    });
    let found = patterns(names.chain(["user:geo:all".to_owned()]).map(|name| (name, None)));
    let expected = [
        ("user:presence:web:{int}", 20),
        ("user:geo:web:{int}", 20),
        ("rl/{int}/login/5/m", 20),
        ("user:geo:all", 1),
    ];
    assert_eq!(counts(&found), expected.into());
}

#[test]
fn a_name_is_hidden_even_in_one_key_and_a_kind_is_not() {
    for (name, text) in [
        ("user:zoe", "user:{word}"),
        ("app:User:zoe.quinn:orders:7", "app:User:{word}:orders:{int}"),
        ("user:zoe_lock", "user:{word}_lock"),
        ("login:zoe:192.0.2.1", "login:{word}:{ip}"),
        ("login:attempts:zoe", "login:attempts:{word}"),
        ("failedLogins:zoe99", "failedLogins:{word}"),
        ("member:zoe1985", "member:{word}{int}"),
        ("cart:佐伊", "cart:{word}"),
        ("page:/users/zoe/feed?author=quinn", "page:/users/{word}/feed?author={word}"),
        ("user:badges:7", "user:badges:{int}"),
        ("user:7:badges", "user:{int}:badges"),
        ("user:sync-lock", "user:sync-lock"),
        ("account:availableBalance", "account:availableBalance"),
        ("users:online", "users:online"),
        ("user:resetToken", "user:resetToken"),
        ("user-service:badges", "user-service:badges"),
    ] {
        let found = patterns([(name, None)]);
        assert_eq!(counts(&found), [(text, 1)].into());
        assert!(!serde_json::to_string(&found).unwrap().contains("zoe"), "{found:?}");
    }
}

#[test]
fn the_choice_of_query_parameters_makes_no_new_patterns() {
    let chosen = |n: usize| {
        let names = ["sort", "lang", "size", "color", "brand", "min", "max"].iter().enumerate();
        names
            .filter(|(bit, _)| (n >> bit) & 1 == 1)
            .map(|(_, name)| format!("&{name}={n}"))
            .collect::<String>()
    };
    let found = patterns(expiring((0..1000).map(|n| format!("/list?p={n}{}", chosen(n)))));
    assert_eq!(counts(&found), [("/list?{rest}", 1000)].into());
}

#[test]
fn ttls_are_kept_as_read_and_as_expiries() {
    let ttls = [30_000, 30_001, 3_600_000, u64::MAX];
    let found = patterns(ttls.iter().zip(0..).map(|(&ttl, n)| (format!("k:{n}"), Some(ttl))));
    let seconds = |tally: &Tally| tally.iter().map(|(second, _)| second).collect::<Vec<_>>();
    let (now, never) = (NOW_MS / 1000, u32::MAX.into());
    assert_eq!(seconds(&found[0].ttls), [30, 31, 3600, never]);
    assert_eq!(seconds(&found[0].expiries), [now + 30, now + 3600, never]);
}

#[test]
fn roles_come_from_libraries_and_words() {
    for (name, role) in [
        (":1:django.contrib.sessions.cache09l5wkni9pzyyca3mj8ouxau9xos2tvo", Role::Session),
        (":1:user:7:profile", Role::Cache),
        (":1:throttle_user_7", Role::RateLimit),
        ("flask_cache_view//login", Role::Cache),
        ("page:/auth/session", Role::Cache),
        ("cache:jobs:7", Role::Cache),
        ("users::7", Role::Cache),
        ("shop:bull:mail:7:lock", Role::Lock),
        ("shop_horizon:7", Role::Queue),
        ("redbull:7", Role::Unknown),
        ("rlflx:192.0.2.1", Role::RateLimit),
        ("api:rate_limit:/v1/chat:7", Role::RateLimit),
        ("refreshToken:7", Role::Auth),
        ("wallet:7:balance", Role::Money),
        ("feature_flags:checkout", Role::Flag),
        ("queue:mail", Role::Queue),
        ("credits:7", Role::Money),
        ("balance:user:7:usd", Role::Money),
        ("credit_limit:7", Role::Money),
        ("cache:wallet:icon:7", Role::Cache),
        ("cache:movie:7:credits", Role::Cache),
        ("cache:token:price:7", Role::Cache),
        ("cache:token:7", Role::Auth),
        ("cache:usage:7", Role::Cache),
        ("usage:7", Role::RateLimit),
        ("cache:features:7", Role::Cache),
        ("cache:leader_board:7", Role::Cache),
        ("lock:board:7", Role::Lock),
        ("leave_balance:7", Role::Unknown),
        ("cache:country:flag:7", Role::Cache),
        ("page:7:likes", Role::Unknown),
        ("limit:192.0.2.1", Role::RateLimit),
        ("block:7", Role::Unknown),
        ("x:fl6u6sMmAmgXQh-WkZlt-oIMCNT26ErF", Role::Unknown),
    ] {
        assert_eq!(profiles(&patterns([(name, None)]), &[])[0].role, role, "{name}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::with_cases(100)
    })]

    #[test]
    fn any_names_are_all_counted_and_selected_by_their_own_text(names in prop::collection::btree_set(
        prop::string::bytes_regex(
            "(?-u)([a-f]{1,9}|[0-9]{1,13}|[A-Za-z0-9]{20}|[-:_/ .@%{}*+]|user|\\xe7\\x94\\xa8|[\\x00-\\xff]){0,9}"
        ).unwrap(),
        0..120,
    )) {
        let found = patterns(names.iter().map(|name| (name, None)));
        prop_assert_eq!(found.iter().map(|p| p.no_ttl).sum::<u64>(), names.len() as u64);
        prop_assert!(found.iter().all(|p| Selector::new(&p.text).covers(p)));
        prop_assert_eq!(profiles(&found, &[]).len(), found.len());
        prop_assert_eq!(&found, &patterns(names.iter().rev().map(|name| (name, None))));
    }
}
