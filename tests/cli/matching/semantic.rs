#[cfg(not(feature = "semantic"))]
#[test]
fn without_the_feature_the_flag_says_how_to_get_it_before_any_log_is_read() {
    let run = crate::support::Folder::new().run(&["repeats", "absent", "--match", "semantic"]);
    run.exits(2).says("--features semantic");
}

#[cfg(feature = "semantic")]
mod with_the_model {
    use std::path::Path;
    use std::sync::LazyLock;

    use indicatif::ProgressBar;
    use ttlscope::config::matching::MatchSettings;
    use ttlscope::prompts::Semantic;
    use ttlscope::prompts::semantic::{DEFAULT_MODEL, DEFAULT_THRESHOLD, Model, Sweep};

    use crate::matching::pairs;

    const LIMIT: usize = 100;

    static SEMANTIC: LazyLock<Semantic> = LazyLock::new(|| Semantic {
        model: Model::load(DEFAULT_MODEL, Path::new(""), &ProgressBar::hidden()).unwrap(),
        model_name: DEFAULT_MODEL.to_owned(),
        threshold: DEFAULT_THRESHOLD,
        limit: LIMIT,
    });

    fn sweep(prompts: &[(u64, &str)]) -> Sweep {
        let settings = MatchSettings::default();
        (SEMANTIC.cluster(prompts, &settings, &ProgressBar::hidden())).unwrap()
    }

    fn leaders(sweep: &Sweep, step: usize) -> Vec<Option<u32>> {
        let links = sweep.steps[step].leaders.iter();
        links.map(|link| link.map(|link| link.leader)).collect()
    }

    #[test]
    fn paraphrases_merge_within_their_scope() {
        let sweep = sweep(&[
            (1, "Which payment methods does the shop accept?"),
            (1, "What is the weather like?"),
            (2, "What payment options does the shop accept"),
            (1, "What payment options does the shop accept"),
        ]);
        assert_eq!(sweep.steps[sweep.chosen].threshold, DEFAULT_THRESHOLD);
        assert_eq!(leaders(&sweep, sweep.chosen), [None, None, None, Some(0)]);
        assert_eq!((sweep.candidates, sweep.embedded), (3, 3));
    }

    #[test]
    fn no_different_minimal_pair_merges_at_any_threshold() {
        let pairs = pairs("minimal-pairs.tsv");
        let different = pairs.iter().filter(|pair| !pair.2).zip(0..);
        let prompts: Vec<_> =
            different.flat_map(|((a, b, _), scope)| [(scope, &**a), (scope, &**b)]).collect();
        assert_eq!(leaders(&sweep(&prompts), 0), vec![None; prompts.len()]);
    }

    #[test]
    fn text_that_the_model_cannot_read_in_full_never_merges() {
        let long = "Please answer the question that follows this text. ".repeat(30);
        let texts = [format!("{long} Cats?"), format!("{long} Dogs?")];
        let sweep = sweep(&[(1, &texts[0]), (1, &texts[1]), (2, "what is 𓀀"), (2, "what is 𓀁")]);
        assert_eq!((sweep.unreadable, leaders(&sweep, 0)), (4, vec![None; 4]));
    }

    #[test]
    fn beyond_the_limit_a_sample_gives_an_estimate_and_still_no_chains() {
        let wordings = ["How do I close my account", "How can I shut my account"];
        let prompts: Vec<_> = (0..3 * LIMIT).map(|n| (1, wordings[n % 2])).collect();
        let sweep = sweep(&prompts);
        assert_eq!((sweep.embedded, sweep.candidates), (LIMIT, 3 * LIMIT));
        let estimate = sweep.steps[0].estimate.unwrap();
        let truth = (3 * LIMIT - 1) as f64;
        assert!(estimate.low <= truth && truth <= estimate.high, "{estimate:?}");
        let found = leaders(&sweep, 0);
        assert!(found.iter().flatten().all(|&at| found[at as usize].is_none()));
    }

    #[test]
    fn an_embedding_does_not_depend_on_its_batch() {
        let embed = |texts: &[&str]| SEMANTIC.model.embed(texts, &ProgressBar::hidden()).unwrap();
        let alone = embed(&["如何退货"]);
        assert_eq!(alone[0].as_ref().unwrap().len(), 384);
        assert_eq!(embed(&["Where is the store?", "如何退货"])[1], alone[0]);
    }

    #[test]
    fn every_log_command_takes_the_level() {
        let folder = crate::support::Folder::new();
        let log = "timestamp,prompt\n\
            1800000000,How do I delete my account?\n\
            1800000060,How can I get my account deleted\n\
            1800000120,Tell me a joke";
        folder.write("log.csv", log);
        let report = |args: &[&str]| {
            folder.json(&[args, &["log.csv", "--match", "semantic", "--threshold", "0.8"]].concat())
        };
        let repeats = report(&["repeats"]);
        assert_eq!(repeats["levels"]["similar"]["distinct"], 3);
        assert_eq!(repeats["levels"]["semantic"]["distinct"], 2);
        assert_eq!(repeats["semantic"]["worst_pairs"].as_array().unwrap().len(), 1);
        assert_eq!(report(&["simulate", "--ttl", "1h"])["total"]["hits"], 1);
        assert_eq!(report(&["recommend"])["categories"][0]["hit_rate"], 0.5);
    }

    #[test]
    fn a_folder_that_holds_no_model_is_explained() {
        let folder = crate::support::Folder::new();
        folder.write("half/config.json", r#"{"model_type": "mpnet"}"#);
        folder.write("empty/README", "");
        for (name, words) in [
            ("absent", "no such folder"),
            ("empty", "no config.json"),
            ("half", "name a BERT model"),
        ] {
            let loaded = Model::load(name, &folder.path(""), &ProgressBar::hidden());
            let error = format!("{:#}", loaded.err().unwrap());
            assert!(error.contains(words), "{error}");
        }
    }
}
