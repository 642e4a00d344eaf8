//! Limits the time spent on one type, since a single call can take a second if the schema is very large.

use std::time::{Duration, Instant};

use anyhow::Result;
use foreplan_schemas::Mode;

use crate::plugin::{Failure, Plan, PlanRequest, Planner, Plugin, Problem, Validator, Value};

/// After this time, plans are probed only for top-level arguments, and probing validation is given up.
const HURRY_AFTER: Duration = Duration::from_secs(15);
const STOP_AFTER: Duration = Duration::from_secs(30);

/// Once the time is up, it answers as if the provider had crashed, which makes the prober stop.
pub(super) struct Timed<'a> {
    plugin: &'a mut Plugin,
    started: Instant,
    /// Whether the prober left anything out for lack of time.
    pub was_cut_short: bool,
}

impl<'a> Timed<'a> {
    pub fn new(plugin: &'a mut Plugin) -> Self {
        Self { plugin, started: Instant::now(), was_cut_short: false }
    }

    fn is_past(&mut self, limit: Duration) -> bool {
        let is_past = self.started.elapsed() > limit;
        self.was_cut_short |= is_past;
        is_past
    }
}

impl Validator for Timed<'_> {
    fn problems(&mut self, mode: Mode, resource: &str, config: &Value) -> Result<Option<Vec<Problem>>> {
        if self.is_past(HURRY_AFTER) { Ok(None) } else { self.plugin.problems(mode, resource, config) }
    }
}

impl Planner for Timed<'_> {
    fn validate(&mut self, resource: &str, config: &Value) -> Result<Result<(), Failure>> {
        if self.is_past(STOP_AFTER) { Ok(Err(Failure::Crashed)) } else { self.plugin.validate(resource, config) }
    }

    fn plan(&mut self, resource: &str, request: PlanRequest) -> Result<Result<Plan, Failure>> {
        if self.is_past(STOP_AFTER) { Ok(Err(Failure::Crashed)) } else { self.plugin.plan(resource, request) }
    }

    fn is_short_of_time(&mut self) -> bool {
        self.is_past(HURRY_AFTER)
    }
}
