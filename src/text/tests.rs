use proptest::prelude::*;

use super::*;

fn found(text: &str) -> Vec<(&str, Kind)> {
    find(text).map(|found| (&text[found.range], found.kind)).collect()
}

#[test]
fn each_kind_is_found_whole_in_prose_keys_and_chinese() {
    let table: [(Kind, &[&str]); 13] = [
        (
            Kind::Time,
            &[
                "2026-01-02T15:04:05.123Z",
                "2026-01-02 15:04:05+08:00",
                "2026-01-02T15%3A04%3A05.123Z",
                "2026-01-02_15-04-05",
                "Fri, 02 Jan 2026 15:04:05 GMT",
                "Mon Jan  2 15:04",
                "Mon Jan 2 15:04:05 UTC 2026",
                "January 2, 2026 at 3:04 PM",
                "1/2/2026, 3:04:05 PM",
                "2026年1月2日 15:04",
                "2026年11月30日 01时01分07秒",
                "Fri Jan 02 15:04:05 CET 2026",
                "2026, 1, 2, 15, 4, 5, 123456",
                "20260102T150405Z",
                "20260102150405123456",
                "15:04:05",
            ],
        ),
        (
            Kind::Epoch,
            &[
                "1798903905",
                "1798903905.354",
                "1798903905354",
                "1798903905354123",
                "1798903905354123456",
            ],
        ),
        (
            Kind::Date,
            &[
                "2026-01-02",
                "02.01.2026",
                "Friday, January 2nd, 2026",
                "2 Jan 2026",
                "2026年1月2日",
            ],
        ),
        (
            Kind::Uuid,
            &["00309175-d41c-4d82-a4c4-5842e003ce32", "abcdefab-d41c-4d82-a4c4-5842e003ce32"],
        ),
        (Kind::Ulid, &["01KE0Z3J5Q8W4N7T2M6R9XBCDF"]),
        (Kind::Hex, &["d41d8cd98f00b204e9800998ecf8427e", "8f3a2c1b"]),
        (
            Kind::Token,
            &[
                "8f3kz91xq7",
                "aa:17:0e:b4:00:5f",
                "fl6u6sMmAmgXQh-WkZlt-oIMCNT26ErF",
                "09l5wkni9pzyyca3mj8ouxau9xos2tvo",
                "wJalrXUtnFEMI/K7MDENG/bPxRfiCYzq3kLm0Pa==",
                "sk-test-aaaaaaaaaaaaaaaaaaaa",
                "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.abc-def",
            ],
        ),
        (Kind::Address, &["0x7f3a2c1b9d60"]),
        (Kind::Email, &["a.b+c@mail.example.com", "ann%40example.org", "иван@пример.рф"]),
        (
            Kind::Phone,
            &[
                "13812345678",
                "138 1234 5678",
                "+1 (415) 555-0132",
                "(415) 555-0132",
                "415-555-0132",
                "+442079460958",
                "8 912 345-67-89",
                "010-12345678",
            ],
        ),
        (
            Kind::Card,
            &[
                "4111111111111111",
                "4111 1111 1111 1111",
                "4111-1111-1111-1111",
                "4012_8888_8888_1881",
                "3782 822463 10005",
            ],
        ),
        (
            Kind::Ip,
            &[
                "192.0.2.10",
                "192_0_2_10",
                "10-21-33-47",
                "2001:db8::46",
                "::ffff:192.0.2.1",
                "fe80::1",
            ],
        ),
        (Kind::Number, &["110101199003078888", "078-05-1120"]),
    ];
    for (kind, samples) in table {
        for sample in samples {
            for (before, after) in [("see ", ", please"), ("key:", "/rest"), ("我的是", "谢谢")]
            {
                let text = format!("{before}{sample}{after}");
                assert_eq!(found(&text), [(*sample, kind)], "{text}");
            }
        }
    }
}

#[test]
fn ordinary_text_is_left_alone() {
    for text in [
        "How do I reset my password in 2 steps? It costs $1,299.00, or 15% of 3.14159.",
        "internationalization Donaudampfschifffahrt XMLHttpRequest getElementsByTagName",
        "FindByIndexNameSessionRepository.PRINCIPAL_NAME_INDEX_NAME zhonghuarenmingongheguo",
        "gpt-4o-mini claude-3-5-sonnet Llama-3.1-70B-Instruct iPhone15ProMax sha256 x86_64",
        "std::vector users::1 error 0x80070005 in 2023 2024 2025 2026, version 1.2.3",
        "you may 2 march on; order 12345678; pages 100-200; lodash@4.17.21 @team",
    ] {
        assert_eq!(found(text), [], "{text}");
    }
}

#[test]
fn ids_are_parted_from_their_prefixes() {
    for (text, id) in [
        ("req_8f3kz91xq7", "8f3kz91xq7"),
        ("tel13812345678", "13812345678"),
        ("session_Xy3kQ9-ZpL0aBv7TqW2m_lock", "Xy3kQ9-ZpL0aBv7TqW2m"),
        ("com.shop.Filter@1b6d3586", "1b6d3586"),
    ] {
        assert_eq!(found(text).iter().map(|f| f.0).collect::<Vec<_>>(), [id]);
    }
}

#[test]
fn masking_hides_secrets_and_keeps_times() {
    assert_eq!(
        mask("At 15:04 mail ann@example.com or 打13812345678吧 about order 42"),
        "At 15:04 mail {email} or 打{phone}吧 about order 42"
    );
    assert!(matches!(mask("nothing here"), Cow::Borrowed(_)));
}

#[test]
fn passwords_are_known_by_what_stands_before_them() {
    for (text, masked) in [
        ("redis://:hunter2pass@localhost", "redis://:{token}@localhost"),
        ("mysql://root:letmein@10.0.0.5/db", "mysql://{token}@{ip}/db"),
        ("password=Tr0ub4dor&3", "password={token}"),
        ("/v1?api_key=supersecret&q=1", "/v1?api_key={token}&q=1"),
        ("curl -u admin:Tr0ub4dor https://a.io", "curl -u {token} https://a.io"),
        ("CVV 123, thanks", "CVV {token}, thanks"),
        ("Password: Summer2024!", "Password: {token}"),
        ("my password is hunter2.", "my password is {token}."),
        ("我的密码是abc123吗", "我的密码是{token}吗"),
        ("пароль: qwerty1", "пароль: {token}"),
    ] {
        assert_eq!(mask(text), masked);
    }
    for text in [
        "my password is wrong!",
        "password:reset:7",
        "pin:12345",
        "spin=1",
        "sort -u names",
        "cvv code",
        "https://a.io/@ann",
    ] {
        assert_eq!(mask(text), text);
    }
}

#[test]
fn addresses_are_masked_as_keys_spell_them() {
    for (text, masked) in [
        ("rl:2a02_a2d0_5db4_e9d__e6a8", "rl:{ip}"),
        ("rl:2001-db8-0-0-8-800-200c-417a:x", "rl:{ip}:x"),
        ("report:2026-12--ab", "report:2026-12--ab"),
        (r"ft:{maria\.garcia\@gmail\.com}", "ft:{{email}}"),
        ("user:maria.garcia%2540gmail.com", "user:{email}"),
    ] {
        assert_eq!(mask(text), masked);
    }
}

#[test]
fn nearly_all_random_tokens_are_masked() {
    let mut random = fastrand::Rng::with_seed(1);
    let lower = "abcdefghijklmnopqrstuvwxyz0123456789";
    let base64 = format!("{lower}ABCDEFGHIJKLMNOPQRSTUVWXYZ-_");
    for (alphabet, length) in [(lower, 24), (&base64, 22), (&base64, 43)] {
        let shown = (0..2000).filter(|_| {
            let token: String = (0..length)
                .filter_map(|_| random.choice(alphabet.as_bytes()).map(|&b| char::from(b)))
                .collect();
            mask(&token) == token
        });
        let shown = shown.count();
        assert!(shown <= 4, "{shown} of length {length}");
    }
}

#[test]
fn every_form_of_one_moment_gives_the_same_instant() {
    for text in [
        "1767366245000",
        "1767366245",
        "1767366245000000000",
        "2026-01-02T15:04:05Z",
        "20260102150405",
        "Fri Jan 02 15:04:05 UTC 2026",
        "Fri Jan  2 15:04:05 2026",
        "639029630450000000",
        "Fri, 02 Jan 2026 15:04:05 GMT",
        "019b7f3c-ba88-7000-8000-000000000000",
    ] {
        assert_eq!(instant_ms(text), Some(1_767_366_245_000), "{text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::with_cases(2000)
    })]

    #[test]
    fn finds_are_ordered_and_on_boundaries(
        text in "([0-9]{1,13}|[a-fA-Z]{1,9}|[-:./@+()_ =T]|%40|::|0x|Jan|sk-|pwd=|://|年|é){0,24}"
    ) {
        let mut done = 0;
        for Found { range, .. } in find(&text) {
            prop_assert!(done <= range.start && range.start < range.end);
            done = range.end;
            instant_ms(&text[range]);
        }
    }
}
