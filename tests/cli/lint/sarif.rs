//! What the schema of SARIF 2.1.0 asks of the objects that `lint` writes.

use super::*;

/// The properties in use, as `name:type`. `!` marks those that the schema requires, `[` an array,
/// and `|` the values of an enumeration. The schema closes every object, so a property that is new
/// to the output has to be looked up there and added here.
fn properties(object: &str) -> &'static str {
    match object {
        "log" => "$schema:string !version:2.1.0| !runs:[run",
        "run" => "!tool:tool invocations:[invocation results:[result properties:bag",
        "tool" => "!driver:component",
        "component" => "!name:string version:string rules:[rule",
        "rule" => "!id:string shortDescription:texts fullDescription:texts help:texts",
        "texts" => "!text:string markdown:string",
        "invocation" => "!executionSuccessful:boolean toolExecutionNotifications:[notification",
        "notification" => "!message:message level:none|note|warning|error",
        "result" => {
            "!message:message ruleId:string level:none|note|warning|error locations:[location \
             partialFingerprints:strings suppressions:[suppression properties:bag"
        }
        "message" => "!text:string",
        "location" => "physicalLocation:physical logicalLocations:[logical",
        "physical" => "!artifactLocation:artifact region:region",
        "artifact" => "uri:string",
        "region" => "startLine:line",
        "logical" => "name:string kind:string",
        "suppression" => "!kind:inSource|external justification:string",
        _ => panic!("no object {object}"),
    }
}

fn check(value: &Value, kind: &str) {
    if let Some(item) = kind.strip_prefix('[') {
        return value.as_array().expect(kind).iter().for_each(|value| check(value, item));
    }
    let fits = match kind {
        "string" => value.is_string(),
        "boolean" => value.is_boolean(),
        "line" => value.as_u64() >= Some(1),
        "bag" => value.is_object(),
        "strings" => value.as_object().is_some_and(|map| map.values().all(Value::is_string)),
        _ if kind.contains('|') => kind.split_terminator('|').any(|allowed| value == allowed),
        _ => return check_object(value, kind),
    };
    assert!(fits, "{value} is no {kind}");
}

fn check_object(value: &Value, object: &str) {
    let mut left = value.as_object().expect(object).clone();
    for property in properties(object).split(' ') {
        let (name, kind) = property.split_once(':').unwrap();
        match left.remove(name.trim_start_matches('!')) {
            Some(found) => check(&found, kind),
            None => assert!(!name.starts_with('!'), "{object} lacks {name}"),
        }
    }
    assert!(left.is_empty(), "{object} has unknown properties: {left:?}");
}

#[test]
fn findings_suppressions_and_notifications_fit_the_schema() {
    let (folder, redis) = (Folder::new(), healthy());
    redis.load((0..30).map(|n| (format!("cache:price:{n}"), None)));
    redis.load([("motd", None), ("banner", None)]);
    folder.write(
        "ttlscope.toml",
        "[[lint.ignore]]\npattern = 'banner'\nreason = 'Meant'\n\
         [[lint.ignore]]\npattern = 'gone'\nreason = 'Old'",
    );
    let whole = lint(&folder, &redis, &["--format", "sarif"]).exits(1).json();
    let partial = lint(&folder, &redis, &["--format", "sarif", "--max-keys", "9"]).exits(3).json();
    for (log, notice) in [(&whole, "warning"), (&partial, "error")] {
        check(log, "log");
        assert_eq!(
            log["runs"][0]["invocations"][0]["toolExecutionNotifications"][0]["level"],
            notice
        );
    }

    let run = &whole["runs"][0];
    let results = run["results"].as_array().unwrap();
    for level in ["error", "warning", "note"] {
        assert!(results.iter().any(|result| result["level"] == level), "{level}");
    }
    assert_eq!(results.last().unwrap()["suppressions"][0]["justification"], "Meant");
    let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
    for result in results {
        assert_eq!(rules.iter().filter(|rule| rule["id"] == result["ruleId"]).count(), 1);
    }
}
