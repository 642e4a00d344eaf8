//! Which members are required in the attributes that are written as blocks.

use anyhow::Result;
use foreplan_schemas::{Block, Mode};

use super::outline::{Outline, Setting, Settings};
use super::session::{Session, without_indices};
use crate::planning::member::{find, parent};
use crate::plugin::Validator;

/// The paths of the members that the schema describes only by their types.
pub fn undescribed(block: &Block) -> Vec<String> {
    let paths = Outline::of(block).arguments().into_iter().map(|argument| argument.path);
    paths.filter(|path| find(block, path).is_none()).collect()
}

/// Returns the members that the provider reports as missing from an empty block, and no longer once they are set.
pub fn probe(validator: &mut dyn Validator, (mode, name): (Mode, &str), block: &Block) -> Result<Vec<String>> {
    let outline = Outline::of(block);
    let mut session = Session::new(validator, mode, name, &outline);
    let mut required = Vec::new();
    for path in undescribed(block) {
        // The two wordings are those of versions 2 and 1 of the old SDK.
        let complaints = [format!("The argument \"{path}\" is required"), format!("\"{path}\": required field")];
        let mut is_missed_with = |set: &str| {
            let problems = session.ask(&Settings::from([(set.to_owned(), Setting::Set)]))?;
            let mut messages = problems.iter().map(|problem| without_indices(&problem.message));
            anyhow::Ok(messages.any(|message| complaints.iter().any(|complaint| message.contains(complaint))))
        };
        if is_missed_with(parent(&path))? && !is_missed_with(&path)? {
            required.push(path);
        }
    }
    Ok(required)
}

#[cfg(test)]
mod tests {
    use foreplan_schemas::Provider;
    use serde_json::json;

    use super::*;
    use crate::plugin::{Problem, Step, Value};

    /// Requires `port`, and reports `broken` as missing even when it is set.
    struct Toy;

    impl Validator for Toy {
        fn problems(&mut self, _: Mode, _: &str, config: &Value) -> Result<Option<Vec<Problem>>> {
            let rule = config.get("rule").at(&[Step::Index(0)]);
            let names = ["broken"].into_iter().chain((*rule.get("port") == Value::Null).then_some("port"));
            let problem =
                |name| Problem { path: "rule".into(), message: format!("The argument \"rule.0.{name}\" is required") };
            Ok(Some(names.map(problem).collect()))
        }
    }

    #[test]
    fn a_member_is_required_if_setting_it_ends_the_complaint() {
        let ty = json!(["set", ["object", { "broken": "string", "note": "string", "port": "number" }]]);
        let toy = json!({ "block": { "attributes": { "rule": { "type": ty, "optional": true } } } });
        let all =
            json!({ "format_version": "1.0", "provider_schemas": { "a/toy": { "resource_schemas": { "toy": toy } } } });
        let provider =
            Provider::from_terraform_json(all.to_string().as_bytes(), "a/toy", semver::Version::new(1, 0, 0));
        let block = provider.unwrap().resource(Mode::Managed, "toy").unwrap().block.clone();
        assert_eq!(probe(&mut Toy, (Mode::Managed, "toy"), &block).unwrap(), ["rule.port"]);
    }
}
