//! The part of `invalid-value` that reports the errors of a data source that builds an IAM policy.

use foreplan_analysis::{Exposure, PolicyMistake, PolicyMistakeKind, policy_mistake};
use foreplan_schemas::quirks;
use foreplan_value::Marks;

use super::instances::CheckedInstance;
use crate::finding::Message;

/// A message does not quote a longer `Sid`.
const LONGEST_SID: usize = 40;

pub(super) fn in_instance(instance: &CheckedInstance) {
    let entry = quirks::policy_document(&instance.confidence.choice.source, instance.name.mode, &instance.name.kind);
    // The provider raises these errors when it reads the data source, which `validate` does not do.
    let Some(entry) = entry.filter(|_| instance.is_planned()) else { return };
    let Some(PolicyMistake { kind, argument, trail }) = policy_mistake(instance.config) else { return };
    let named = |sid: &str| {
        let is_shown = !trail.has(Marks::HIDDEN) && sid.len() <= LONGEST_SID && !sid.contains(['\n', '`']);
        if is_shown { format!("the Sid `{sid}`") } else { "the same Sid".into() }
    };
    let message = match &kind {
        PolicyMistakeKind::RepeatedSid(sid) => {
            Message::new(format!("Two statements of this policy have {}.", named(sid)))
                .explained("The provider rejects a policy document in which a Sid is repeated.")
                .with_help("Give each statement its own `sid`, or remove the argument.")
        }
        PolicyMistakeKind::RepeatedSidInSources(sid) => {
            Message::new(format!("Two statements in the source documents have {}.", named(sid)))
                .explained(format!("The provider requires each Sid in `{}` to be unique.", argument.name))
                .with_help("Rename one of them. To replace a statement, use `override_policy_documents`.")
        }
        PolicyMistakeKind::VariableInOldVersion(version) => {
            Message::new(format!("`{}` has a policy variable, but version {version} has none.", argument.name))
                .explained("The provider rejects `&{` in a policy document of this version.")
                .with_help("Remove `version` to use the current version of the policy language.")
        }
        PolicyMistakeKind::NotAnObject => {
            Message::new(format!("A document in `{}` is not a JSON object.", argument.name))
                .with_help("Pass a whole policy, which is an object with a `Statement` list.")
        }
        PolicyMistakeKind::StatementIsNotAList => {
            if instance.confidence.choice.exposure(&entry.needs_statement_list) != Exposure::Certain {
                return;
            }
            Message::new(format!("The `Statement` of a document in `{}` is not a list.", argument.name))
                .explained(format!("IAM accepts a single statement, but {} cannot merge it.", instance.provider()))
                .with_help("Put the statement in a list.")
        }
    };
    let is_deferred = instance.config.unknowns().is_some();
    let rejection =
        instance.value_of(argument).and_then(|place| instance.timed_rejection(place, is_deferred, message, &trail));
    rejection.into_iter().for_each(|rejection| instance.report(rejection, |_| Vec::new()));
}
