use super::keyed;
use crate::support::{Folder, Run};

#[test]
fn the_documented_keys_are_what_key_prints() {
    let page = include_str!("../../../docs/matching.md");
    let prompt = "What is your return policy?";
    for args in [&[][..], &["--model", "gpt-4o", "--user", "42"]] {
        let found = keyed(&Folder::new(), args, &[prompt]);
        assert_eq!(found[0]["text"], "what is your return policy");
        assert!(page.contains(found[0]["key"].as_str().unwrap()), "{found:?}");
    }
}

#[test]
fn each_level_merges_more() {
    let prompts = ["How do I return it?", "how do i return it", "How can I return it"];
    let distinct = |level| {
        let mut keys = keyed(&Folder::new(), &["--match", level], &prompts);
        keys.dedup_by_key(|prompt| prompt["key"].clone());
        keys.len()
    };
    assert_eq!(["exact", "normalized", "similar"].map(distinct), [3, 2, 1]);
}

#[test]
fn no_part_of_a_key_can_pass_for_another() {
    let key = |args: &[&str], prompt| keyed(&Folder::new(), args, &[prompt])[0]["key"].clone();
    assert_ne!(key(&["--user", "a"], "bc"), key(&["--user", "ab"], "c"));
    assert_ne!(key(&["--user", "a"], "b"), key(&["--model", "a"], "b"));
}

#[test]
fn secrets_and_private_prompts_need_unmask() {
    let prompts = ["Write to Ann@example.com", "What is my balance?"];
    let folder = Folder::new();
    let (hidden, shown) =
        (keyed(&folder, &[], &prompts), keyed(&folder, &["--unmask", "--user", "7"], &prompts));
    assert!(!hidden[0]["text"].as_str().unwrap().contains("ann@"));
    assert!(hidden[1]["text"].is_null() && hidden[1]["cacheable"] == false);
    assert_eq!(shown[0]["text"], "write to ann@example.com");
    assert!(shown[1]["text"] == "what is my balance" && shown[1]["cacheable"] == true);
}

#[test]
fn prompts_saved_on_windows_get_the_same_keys() {
    let run = |bytes: Vec<u8>| {
        let mut command = Folder::new().command(&["key", "--match", "exact"]);
        command.current_dir(std::env::temp_dir());
        Run::from(command.write_stdin(bytes).output().unwrap()).exits(0).stdout
    };
    let windows = "\u{feff}如何退货\r\n\r\nhours\r\n";
    let clean = run("如何退货\n\nhours".into());
    assert!(clean.contains("2 prompts have 2 keys"), "{clean}");
    assert_eq!(run(windows.into()), clean);
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes);
    assert_eq!(run(utf16.collect()), clean);
}

#[test]
fn the_prefix_is_a_setting() {
    let folder = Folder::new();
    folder.write("ttlscope.toml", "[matching]\nkey_prefix = 'shop:v7'");
    let table = folder.run(&["key", "opening hours"]).exits(0).stdout;
    assert!(table.contains("shop:v7:factual:"), "{table}");
}

#[test]
fn what_has_no_key_is_refused() {
    let folder = Folder::new();
    folder.run(&["key", " "]).exits(2).says("no prompt");
    folder.run(&["key"]).exits(2).says("no prompt");
    let semantic = folder.run(&["key", "hi", "--match", "semantic"]);
    semantic.exits(2).says("has no key");
}
