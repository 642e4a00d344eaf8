//! What must hold for any configuration, tried on the cases with seeded changes.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fastrand::Rng;
use foreplan_analysis::{Changes, FileKind, Instance, MemoryFiles, Phase, Plan, Settings};
use foreplan_rules::{Checker, Finding, Severity};
use foreplan_tests::case::{Case, cases_folder};
use foreplan_tests::edits::edited;

type Texts = BTreeMap<PathBuf, String>;

fn cases() -> impl Iterator<Item = (String, Texts)> {
    let texts = |case: &Case| {
        case.files()
            .into_iter()
            .map(|(path, bytes)| (Path::new("/w").join(path), String::from_utf8(bytes).unwrap()))
            .collect()
    };
    Case::all_under(&cases_folder()).unwrap().into_iter().map(move |case| (case.name(), texts(&case)))
}

fn is_own_module_file(path: &Path) -> bool {
    FileKind::of(path) == FileKind::Configuration && !path.starts_with("/w/.terraform")
}

fn open(texts: &Texts) -> (Arc<MemoryFiles>, Checker, Vec<PathBuf>) {
    let files = Arc::new(MemoryFiles::default());
    texts.iter().for_each(|(path, text)| files.write(path, text));
    let folders = texts
        .keys()
        .filter(|path| is_own_module_file(path) || FileKind::of(path).marks_unit())
        .map(|path| path.parent().unwrap().into())
        .collect();
    (files.clone(), Checker::new(files, Settings::default()), folders)
}

fn check(texts: &Texts) -> Vec<Finding> {
    let (_, mut checker, folders) = open(texts);
    checker.check(&folders).findings
}

/// What was found, apart from where.
fn verdicts(texts: &Texts) -> Vec<(&'static str, Severity, String)> {
    let each_address =
        |it: &Finding| it.affected().map(|address| (it.rule, it.severity, address.clone())).collect::<Vec<_>>();
    let mut verdicts: Vec<_> = check(texts).iter().flat_map(each_address).collect();
    verdicts.sort();
    verdicts
}

#[test]
fn after_any_edits_the_findings_are_those_of_a_fresh_check() {
    let mut rng = Rng::with_seed(1);
    for (name, original) in cases().filter(|(_, texts)| texts.len() > 1) {
        let (files, mut checker, folders) = open(&original);
        let (mut texts, paths): (Texts, Vec<&PathBuf>) = (original.clone(), original.keys().collect());
        checker.set_open(vec!["/w/main.tf".into()]);
        for round in 0..12 {
            assert_eq!(checker.check(&folders).findings, check(&texts), "{name}, after {round} edits");
            let path = paths[rng.usize(..paths.len())];
            let text = edited(&mut rng, &texts[path], &original[path]);
            files.write(path, &text);
            texts.insert(path.clone(), text);
            checker.store_mut().changed(path);
        }
    }
}

/// Every value in a plan with its trail, by address.
fn contents(instance: &Instance, all: &mut Vec<(String, u64)>) {
    for plan in instance.resources() {
        let mut hasher = DefaultHasher::new();
        plan.repetition.iter().for_each(|repetition| repetition.value.fingerprint(&mut hasher));
        for it in &plan.instances {
            let Changes { updated, replaced, maybe_replaced, .. } = &it.changes;
            (&it.each.key, &it.each.premise, it.deferral(), updated, replaced, maybe_replaced).hash(&mut hasher);
            it.config.for_each_leaf(None, &mut |leaf| leaf.argument.value.fingerprint(&mut hasher));
        }
        all.push((format!("{} at {}", plan.address, plan.index), hasher.finish()));
    }
    instance.children().for_each(|child| contents(child, all));
}

#[test]
fn after_any_edits_a_plan_that_reuses_the_last_holds_the_values_of_a_fresh_one() {
    let (mut rng, mut reused) = (Rng::with_seed(3), 0);
    for (name, original) in cases() {
        let (files, mut checker, _) = open(&original);
        let mut texts = original.clone();
        let paths: Vec<&PathBuf> = original.keys().filter(|path| FileKind::of(path).is_plan_input()).collect();
        let mut earlier: [Option<Plan>; 2] = [None, None];
        for round in 0..12 {
            let (reader, root) = (checker.store().reader(), checker.root(Path::new("/w")));
            for (phase, earlier) in [Phase::Create, Phase::Update].into_iter().zip(&mut earlier) {
                let [plan, fresh] = [earlier.as_ref(), None].map(|earlier| Plan::new(&reader, &root, phase, earlier));
                let (mut found, mut expected) = (Vec::new(), Vec::new());
                contents(&plan.instance, &mut found);
                contents(&fresh.instance, &mut expected);
                assert_eq!(found, expected, "{name}, {phase:?}, after {round} edits: {texts:#?}");
                let old = earlier.iter().flat_map(|earlier| earlier.instance.resources());
                reused += old.zip(plan.instance.resources()).filter(|(old, new)| std::ptr::eq(*old, *new)).count();
                *earlier = Some(plan);
            }
            let path = paths[rng.usize(..paths.len())];
            texts.insert(path.clone(), edited(&mut rng, &texts[path], &original[path]));
            files.write(path, &texts[path]);
            checker.store_mut().changed(path);
        }
    }
    assert!(reused > 2000, "{reused}");
}

#[test]
fn reordering_blocks_and_splitting_files_changes_no_finding() {
    let mut rng = Rng::with_seed(2);
    for (name, texts) in cases() {
        let mut shuffled = texts.clone();
        for (path, text) in texts.iter().filter(|(path, _)| is_own_module_file(path)) {
            let file = foreplan_syntax::parse(text);
            let mut blocks: Vec<&str> = file.body.blocks.iter().map(|block| &text[block.span.range()]).collect();
            rng.shuffle(&mut blocks);
            let (first, second) = blocks.split_at(blocks.len() / 2);
            shuffled.extend([
                (path.clone(), first.join("\n") + "\n"),
                (path.with_extension("more.tf"), second.join("\n") + "\n"),
            ]);
        }
        assert_eq!(verdicts(&shuffled), verdicts(&texts), "{name}");
    }
}

#[test]
fn files_as_people_save_them_give_the_same_findings() {
    let variants: [fn(&str) -> String; 2] =
        [|text| format!("\u{feff}{}", text.replace('\n', "\r\n")), |text| text.replace("  ", "\t").trim_end().into()];
    for (name, texts) in cases() {
        for variant in variants {
            let is_hcl =
                |path: &Path| FileKind::of(path).is_plan_input() || path.extension().is_some_and(|it| it == "hcl");
            let saved = texts
                .iter()
                .map(|(path, text)| (path.clone(), if is_hcl(path) { variant(text) } else { text.clone() }));
            assert_eq!(verdicts(&saved.collect()), verdicts(&texts), "{name}");
        }
    }
}

#[test]
fn no_finding_shows_a_sensitive_value() {
    let mut with_findings = 0;
    for (name, mut texts) in cases() {
        let Some(main) = texts.get_mut(Path::new("/w/main.tf")) else { continue };
        let mut literals = Vec::new();
        let file = foreplan_syntax::parse(main);
        for block in file.body.blocks.iter().filter(|it| !["terraform", "variable"].contains(&it.kind.text.as_str())) {
            let source = block.body.attribute("source").map(|source| source.value.id);
            block.body.walk_expressions(&mut |expr| {
                literals.extend(expr.as_str().filter(|_| Some(expr.id) != source).map(|it| (expr.span, it.clone())));
            });
        }
        literals.sort();
        literals.dedup_by(|inner, outer| outer.0.contains(inner.0));
        let mut secrets = String::new();
        for (index, (span, text)) in literals.iter().enumerate().rev() {
            main.replace_range(span.range(), &format!("(var.secret[{index}])"));
            secrets.insert_str(0, &format!("{:?},", format!("hush{text}")));
        }
        main.push_str("\nvariable \"secret\" {\n  sensitive = true\n}\n");
        texts.insert("/w/secret.auto.tfvars".into(), format!("secret = [{secrets}]\n"));
        let findings = check(&texts);
        let shown = format!("{findings:?}");
        assert!(!shown.contains("hush"), "{name}: {shown}");
        with_findings += usize::from(findings.iter().any(|finding| finding.outcome.is_some()));
    }
    assert!(with_findings > 50, "{with_findings}");
}

#[test]
fn making_an_input_opaque_adds_no_error() {
    let mut tried = 0;
    for (name, texts) in cases() {
        let Some(main) = texts.get(Path::new("/w/main.tf")) else { continue };
        let before = verdicts(&texts);
        let file = foreplan_syntax::parse(main);
        let inputs = file
            .body
            .blocks_of("module")
            .flat_map(|call| &call.body.attributes)
            .filter(|it| !foreplan_analysis::is_call_setting(&it.name.text));
        let constants = inputs.filter(|input| !main[input.value.span.range()].contains('.'));
        for input in
            file.body.blocks_of("variable").filter_map(|variable| variable.body.attribute("default")).chain(constants)
        {
            let mut text = main.clone();
            text.replace_range(input.value.span.range(), "var.undetermined");
            if input.name.text == "default" {
                text = [&main[..input.span.start as usize], &main[input.span.end as usize..]].concat();
            }
            let mut opaque = texts.clone();
            opaque.insert("/w/main.tf".into(), text + "\nvariable \"undetermined\" {}\n");
            let added: Vec<_> =
                verdicts(&opaque).into_iter().filter(|it| it.1 == Severity::Error && !before.contains(it)).collect();
            assert_eq!(added, [], "{name}, without `{}`", &main[input.span.range()]);
            tried += 1;
        }
    }
    assert!(tried > 50);
}
