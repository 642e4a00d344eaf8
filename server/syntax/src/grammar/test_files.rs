//! The blocks and arguments of test files and mock files.

use super::Contents::{AnyArguments, Closed};
use super::Entry;
use super::builder::*;
use super::table::{PROVIDER, VARIABLE};

pub static TEST_FILE: Entry = block("", &[], Closed, "").with(&[
    RUN,
    VARIABLES,
    VARIABLE,
    PROVIDER,
    block("mock_provider", &["name"], Closed, "Replaces a provider with one that invents its results.")
        .repeatable()
        .with(&[
            setting("alias", "A name for this configuration, if the provider has several."),
            setting("source", "A folder of `.tfmock.hcl` files with more mocks."),
            OVERRIDE_DURING,
            MOCK_RESOURCE,
            MOCK_DATA,
            OVERRIDE_RESOURCE,
            OVERRIDE_DATA,
        ]),
    block("test", &[], Closed, "Holds the settings of the whole test file.").with(&[PARALLEL]),
    OVERRIDE_RESOURCE,
    OVERRIDE_DATA,
    OVERRIDE_MODULE,
]);

pub static MOCK_FILE: Entry =
    block("", &[], Closed, "").with(&[MOCK_RESOURCE, MOCK_DATA, OVERRIDE_RESOURCE, OVERRIDE_DATA]);

const RUN: Entry =
    block("run", &["name"], Closed, "Plans or applies the module, and tests the result.").repeatable().with(&[
        setting("command", "The operation to run. The default is `apply`.")
            .with(&[keyword("plan", "Only plan."), keyword("apply", "Plan, and then create real objects.")]),
        setting("expect_failures", "The objects whose conditions must fail for the test to pass."),
        setting("providers", "The provider configurations to pass to the module."),
        setting("state_key", "A name for the state to use. Runs with the same name share it."),
        PARALLEL,
        condition("assert", "States a condition that must hold for the test to pass."),
        VARIABLES,
        block("module", &[], Closed, "Runs another module instead of the one that is tested.").with(&[
            setting("source", "The local path or registry address of the module.").required(),
            setting("version", "The versions of a registry module that may be installed."),
        ]),
        block("plan_options", &[], Closed, "Changes how the plan is made.").with(&[
            setting("mode", "The planning mode.").with(&[
                keyword("normal", "Plan the changes that the configuration needs."),
                keyword("refresh-only", "Only update the state from the real objects."),
            ]),
            setting("refresh", "If false, does not read the real objects before planning."),
            setting("replace", "The resources to replace."),
            setting("target", "The only objects to plan, with what they depend on."),
        ]),
        OVERRIDE_RESOURCE,
        OVERRIDE_DATA,
        OVERRIDE_MODULE,
    ]);

const VARIABLES: Entry = block("variables", &[], AnyArguments, "Sets the input variables of the module.");
const PARALLEL: Entry = setting("parallel", "If true, independent `run` blocks may run at the same time.");
const OVERRIDE_DURING: Entry = setting("override_during", "When the mocked values become known.").with(&[
    keyword("plan", "The values are known during the plan."),
    keyword("apply", "The values are unknown until apply."),
]);

const MOCK: &[Entry] =
    &[setting("defaults", "The values of the attributes that the provider computes."), OVERRIDE_DURING];
const MOCK_RESOURCE: Entry =
    block("mock_resource", &["type"], Closed, "Gives values to all resources of one type.").repeatable().with(MOCK);
const MOCK_DATA: Entry =
    block("mock_data", &["type"], Closed, "Gives values to all data sources of one type.").repeatable().with(MOCK);

const TARGET: Entry = setting("target", "The address of the object to override.").required();
const OVERRIDE: &[Entry] =
    &[TARGET, setting("values", "The values of the attributes that the provider computes."), OVERRIDE_DURING];
const OVERRIDE_RESOURCE: Entry =
    block("override_resource", &[], Closed, "Gives values to one resource instead of creating it.")
        .repeatable()
        .with(OVERRIDE);
const OVERRIDE_DATA: Entry =
    block("override_data", &[], Closed, "Gives values to one data source instead of reading it.")
        .repeatable()
        .with(OVERRIDE);
const OVERRIDE_MODULE: Entry =
    block("override_module", &[], Closed, "Gives outputs to one module instead of running it.")
        .repeatable()
        .with(&[TARGET, setting("outputs", "The values of the outputs.")]);
