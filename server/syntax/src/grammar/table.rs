//! The table of blocks and arguments. The versions are those of the release tags of each engine.

use super::Contents::{AnyArguments, Closed, Open, ProviderSchema};
use super::builder::*;
use super::values::*;
use super::{Entry, Since};

/// A whole configuration file.
pub static FILE: Entry = settings("", &[], Closed, "").with(&[
    block("action", TYPE_AND_NAME, Open, "Declares an operation that a provider runs on request or on an event.")
        .since(terraform(14))
        .repeatable()
        .with(&[COUNT, FOR_EACH, USES_PROVIDER, block("config", &[], ProviderSchema, "Configures the action.")]),
    block("check", NAME, Closed, "Tests the infrastructure, and warns without stopping the run.")
        .since(both(5, 0))
        .repeatable()
        .with(&[
            condition("assert", "States a condition that the check tests."),
            Entry { is_repeatable: false, ..DATA },
        ]),
    DATA,
    Entry { name: "ephemeral", description: "Opens a temporary object that is never saved.", ..DATA }
        .since(both(10, 11)),
    IMPORT,
    settings("language", &[], Open, "States which versions of the language and of OpenTofu the module is written for.")
        .since(opentofu(12))
        .repeatable()
        .with(&[settings("compatible_with", &[], Open, "Lists the software that can run the module.")
            .with(&[argument("opentofu", LITERAL, "The versions of OpenTofu that can run the module.")])]),
    block("locals", &[], AnyArguments, "Gives names to values, to be read as `local.NAME`.").repeatable(),
    MODULE,
    block("moved", &[], Closed, "Records a new address for an object, so that it is not destroyed.")
        .since(both(1, 0))
        .repeatable()
        .with(&[FROM, argument("to", names(Reading::History), "The new address.").required()]),
    OUTPUT,
    PROVIDER,
    REMOVED,
    RESOURCE,
    TERRAFORM,
    VARIABLE,
]);

/// The built-in resource type `terraform_data`, which comes with the engine and not with a provider.
pub const TERRAFORM_DATA: Since = both(4, 0);

const NAME: &[&str] = &["name"];
const TYPE: &[&str] = &["type"];
const TYPE_AND_NAME: &[&str] = &["type", "name"];
const MANAGED: &[&str] = &["resource"];
const ANY_RESOURCE: &[&str] = &["resource", "data", "ephemeral"];
/// The `data` block of a `check` has exactly one instance.
const REPEATED: &[&str] = &["resource", "data", "ephemeral", "module", "action"];

const COUNT: Entry = argument("count", EXPRESSION, "The number of instances to create.").only_in(REPEATED);
const FOR_EACH: Entry =
    argument("for_each", EXPRESSION, "A map or a set of strings, with one instance for each key.").only_in(REPEATED);
const DEPENDS_ON: Entry = argument("depends_on", DEPENDENCIES, "Objects to wait for, besides those that it refers to.");
const USES_PROVIDER: Entry = argument("provider", names(Reading::Provider), "The provider configuration to use.");
const FROM: Entry = argument("from", names(Reading::History), "The address that the object had.").required();
const DESTROY: Entry = argument("destroy", UNEVALUATED.bool(), "If false, the object is forgotten and not destroyed.");
const ESCAPE: Entry = block("_", &[], ProviderSchema, "Holds arguments that have the names of meta-arguments.").rare();
const PRECONDITION: Entry = condition("precondition", "A condition that must hold beforehand.").since(both(2, 0));

pub const RESOURCE: Entry = block("resource", TYPE_AND_NAME, ProviderSchema, "Declares an object to manage.")
    .repeatable()
    .with(&[COUNT, FOR_EACH, DEPENDS_ON, USES_PROVIDER, LIFECYCLE, PROVISIONER, CONNECTION, ESCAPE]);

const DATA: Entry = block("data", TYPE_AND_NAME, ProviderSchema, "Reads information without managing it.")
    .repeatable()
    .with(&[COUNT, FOR_EACH, DEPENDS_ON, USES_PROVIDER, LIFECYCLE.only_in(ANY_RESOURCE), ESCAPE]);

pub static DYNAMIC: Entry =
    block("dynamic", NAME, Closed, "Generates one nested block for each element of a collection.")
        .others(EXPRESSION)
        .repeatable()
        .with(&[
            argument("for_each", EXPRESSION, "The collection to generate blocks from.").required(),
            argument("iterator", KEYWORD, "The name of the current element, instead of the label."),
            argument("labels", EXPRESSION, "The labels of each generated block.").rare(),
            block("content", &[], ProviderSchema, "The body of each generated block.").required(),
        ]);

/// Any nested block that a provider defines.
pub(super) static PROVIDER_DEFINED: Entry = block("", &[], ProviderSchema, "").repeatable();

const LIFECYCLE: Entry = block("lifecycle", &[], Closed, "Changes how the object is planned and applied.").with(&[
    argument("create_before_destroy", UNEVALUATED.bool().constant(), "If true, a replacement is created first.")
        .only_in(MANAGED),
    DESTROY.since(both(16, 12)).only_in(MANAGED),
    DESTROY.only_in(&["removed"]),
    argument("enabled", EXPRESSION, "Whether the object has one instance or none.")
        .since(opentofu(11))
        .only_in(REPEATED),
    argument("ignore_changes", KEYWORD, "The arguments to ignore when planning an update, or `all`.").only_in(MANAGED),
    argument("prevent_destroy", EXPRESSION.bool().constant_in_terraform(), "If true, a plan that destroys it fails.")
        .only_in(MANAGED),
    argument("replace_triggered_by", DEPENDENCIES, "Resources or attributes whose changes replace this resource.")
        .since(both(2, 0))
        .only_in(MANAGED),
    PRECONDITION.only_in(ANY_RESOURCE),
    condition("postcondition", "A condition on `self` that must hold afterwards.")
        .since(both(2, 0))
        .only_in(ANY_RESOURCE),
    ACTION_TRIGGER.since(terraform(14)).only_in(MANAGED).repeatable(),
]);

const ACTION_TRIGGER: Entry = block("action_trigger", &[], Open, "Runs actions when the resource changes.").with(&[
    argument("events", KEYWORD, "The events that run the actions.").required().with(&[
        keyword("before_create", "Before the resource is created."),
        keyword("after_create", "After the resource is created."),
        keyword("before_update", "Before the resource is updated."),
        keyword("after_update", "After the resource is updated."),
        keyword("before_destroy", "Before the resource is destroyed.").since(terraform(16)),
        keyword("after_destroy", "After the resource is destroyed.").since(terraform(16)),
    ]),
    argument("actions", names(Reading::Value), "The actions to run, in order.").required(),
    argument("condition", EXPRESSION, "The actions run only if this is true."),
    argument("on_failure", KEYWORD, "What to do if an action fails.").since(terraform(16)).with(&[
        CONTINUE,
        keyword("halt", "Stop with an error."),
        keyword("taint", "Stop with an error, and mark a new resource for replacement."),
    ]),
]);

const PROVISIONER: Entry = block("provisioner", TYPE, Open, "Runs a command or copies a file on create or destroy.")
    .others(EXPRESSION)
    .repeatable()
    .with(&[WHEN, ON_FAILURE, CONNECTION, ESCAPE]);
const WHEN: Entry = argument("when", KEYWORD, "When the provisioner runs.")
    .with(&[keyword("create", "After the resource is created."), keyword("destroy", "Before it is destroyed.")]);
const ON_FAILURE: Entry = argument("on_failure", KEYWORD, "What to do if the provisioner fails.")
    .with(&[CONTINUE, keyword("fail", "Stop with an error.")]);
const CONTINUE: Entry = keyword("continue", "Continue despite the error.");
const CONNECTION: Entry =
    block("connection", &[], Open, "Says how provisioners reach the remote machine.").others(EXPRESSION);

pub const MODULE: Entry = block("module", NAME, AnyArguments, "Calls another module.").repeatable().with(&[
    argument("source", EXPRESSION, "The local path, registry address or URL of the module.").required(),
    argument("version", EXPRESSION, "The versions of a registry module that may be installed."),
    argument("providers", names(Reading::Provider), "The provider configurations to pass to the module."),
    argument("ignore_nested_deprecations", EXPRESSION.bool(), "If true, hides its deprecation warnings.")
        .since(terraform(15)),
    COUNT,
    FOR_EACH,
    DEPENDS_ON,
    LIFECYCLE.since(opentofu(11)),
    Entry { contents: Some(Open), ..ESCAPE },
]);

pub const PROVIDER: Entry = block("provider", NAME, ProviderSchema, "Configures a provider.").repeatable().with(&[
    argument("alias", TEXT.evaluated().constant(), "A name for this configuration, if the provider has several."),
    argument("version", TEXT.evaluated(), "A version constraint, which now belongs in `required_providers`.").rare(),
    FOR_EACH.since(opentofu(9)).only_in(&[]),
    ESCAPE,
]);

pub(super) const VARIABLE: Entry =
    settings("variable", NAME, Closed, "Declares an input of the module.").repeatable().with(&[
        argument(
            "const",
            LITERAL.bool(),
            "If true, the value must be known before the plan, as a module source needs.",
        )
        .since(both(15, 12)),
        argument("default", LITERAL.constant(), "The value to use if none is given, which makes the input optional."),
        argument("deprecated", LITERAL, "A warning for callers that still set this input.").since(both(15, 10)),
        argument("description", LITERAL.constant(), "Explains the input to those who use the module."),
        argument("ephemeral", LITERAL.bool().constant(), NOT_SAVED).since(both(10, 11)),
        argument("nullable", LITERAL.bool().constant(), "If false, the value cannot be null.").since(both(1, 0)),
        argument("sensitive", LITERAL.bool().constant(), HIDDEN),
        argument("type", KEYWORD, "The type that the value is converted to."),
        condition("validation", "A condition that the value must meet."),
    ]);

const OUTPUT: Entry = block("output", NAME, Closed, "Declares a result of the module.").repeatable().with(&[
    DEPENDS_ON,
    argument("deprecated", TEXT, "A warning for callers that still read this output.").since(both(15, 10)),
    argument("description", TEXT.constant(), "Explains the output to those who use the module."),
    argument("ephemeral", UNEVALUATED.bool().constant(), NOT_SAVED).since(both(10, 11)),
    argument("sensitive", UNEVALUATED.bool().constant(), HIDDEN),
    argument("type", KEYWORD, "The type that the value is converted to.").since(terraform(15)),
    argument("value", EXPRESSION, "The value of the output.").required(),
    PRECONDITION,
]);
const NOT_SAVED: &str = "If true, the value is never saved in a plan or state.";
const HIDDEN: &str = "If true, plans do not display the value, although the state can still contain it.";

const IMPORT: Entry =
    block("import", &[], Closed, "Brings an existing object under management.").since(both(5, 0)).repeatable().with(&[
        argument("for_each", EXPRESSION, "A collection with one import for each element.").since(both(7, 7)),
        argument("id", EXPRESSION, "The provider's identifier of the object."),
        argument("identity", EXPRESSION, "The attributes that identify the object, instead of `id`.")
            .since(both(12, 12)),
        USES_PROVIDER,
        argument("to", names(Reading::ImportTarget), "The address of the resource to import it to.").required(),
    ]);

/// Its provisioners can use `count` and `each` of a resource that is no longer declared, so no scope is known for them.
const REMOVED: Entry =
    block("removed", &[], Closed, "Stops managing a resource or a module.").since(both(7, 7)).repeatable().with(&[
        FROM,
        LIFECYCLE.since(both(7, 10)),
        PROVISIONER.since(both(9, 10)).others(UNEVALUATED).with(&[WHEN, ON_FAILURE, CONNECTION.others(UNEVALUATED)]),
        CONNECTION.since(terraform(9)).others(UNEVALUATED),
    ]);

pub const TERRAFORM: Entry =
    settings("terraform", &[], Closed, "Holds the settings of the module.").repeatable().with(&[
        argument("experiments", LITERAL, "The experimental language features to enable.").rare(),
        argument("language", LITERAL, "The edition of the language.").rare(),
        argument("required_version", LITERAL.constant(), "The versions of the engine that can run the module."),
        BACKEND,
        CLOUD,
        settings("encryption", &[], Open, "Encrypts the state and saved plans.").since(opentofu(7)),
        settings("provider_meta", NAME, Open, "Passes information about the module to a provider.").repeatable().rare(),
        settings("required_providers", &[], AnyArguments, "Gives the source and versions of each provider."),
        STATE_STORE,
    ]);
const BACKEND: Entry =
    block("backend", TYPE, Open, "Says where the state is stored.").others(LITERAL.constant_in_terraform());
const STATE_STORE: Entry = settings("state_store", TYPE, Open, "Stores the state through a provider (experimental).")
    .since(Since { terraform: None, opentofu: None });
const CLOUD: Entry =
    settings("cloud", &[], Open, "Stores the state in HCP Terraform or a similar service.").since(both(1, 0)).with(&[
        argument("organization", LITERAL, "The organization that has the workspaces."),
        argument("hostname", LITERAL, "The host name of the service."),
        argument("token", LITERAL, "The API token, which is safer in the CLI configuration than here."),
        settings("workspaces", &[], Open, "Selects the remote workspaces to use.").with(&[
            argument("name", LITERAL, "The name of a single workspace."),
            argument("project", LITERAL, "The project that has the workspaces.").since(both(6, 0)),
            argument("tags", LITERAL, "The tags that select several workspaces."),
        ]),
    ]);

/// Whether a block of this kind, in a `terraform` block, says where the state is stored.
pub fn stores_state(kind: &str) -> bool {
    [BACKEND.name, CLOUD.name, STATE_STORE.name].contains(&kind)
}
