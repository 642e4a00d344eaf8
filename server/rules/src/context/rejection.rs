//! Turns a value that Terraform rejects into a finding: decides its severity, and where the user can fix it.

use foreplan_analysis::{Key, Location};
use foreplan_value::{Marks, Trail};

use super::follow_ons::is_behind_failed_validation;
use crate::context::{Context, InTemplate, Visit};
use crate::finding::{Finding, Fix, Message, MissingThing, Note, Outcome, Severity};

/// Where a value is made from more inputs than one, this many are shown.
const MAX_INPUTS: usize = 3;

/// Something that `validate` or `plan` stops at.
pub struct Rejection<'a> {
    /// None if the module's text is at fault whatever the inputs are.
    pub visit: Option<&'a Visit<'a>>,
    /// What fails.
    pub location: Location,
    /// The words to mark, if not all of that.
    pub marked: Option<Location>,
    pub message: Message,
    /// The severity if the finding needs no assumption.
    pub severity: Severity,
    pub premise: Trail,
    pub key: Option<Key>,
    /// The text that fails is more likely wrong than its inputs, as with a name that is nearly right.
    pub stays: bool,
    /// They follow the place that fails.
    pub notes: Vec<Note>,
    /// Set if what fails is a call of `templatefile`. The finding is then placed in the template.
    pub template: Option<InTemplate>,
    pub missing: Option<MissingThing>,
    /// What fails is a validation, a precondition or a postcondition.
    pub is_condition: bool,
    /// The address of the resource, if the plan passes and only the apply fails.
    pub fails_apply_of: Option<String>,
    /// The other resources that take part in that failure.
    pub also: Vec<String>,
    /// The apply succeeds after all, but the next plan has a change again.
    pub never_settles: bool,
    /// A saved plan does not send the request that would be refused.
    pub is_dormant: bool,
}

impl<'a> Rejection<'a> {
    pub fn new(visit: Option<&'a Visit<'a>>, location: Location, message: impl Into<Message>) -> Self {
        let message = message.into();
        let (marked, premise, key, stays, notes, template, missing, is_condition) = Default::default();
        let severity = Severity::Error;
        Rejection {
            visit,
            location,
            marked,
            message,
            severity,
            premise,
            key,
            stays,
            notes,
            template,
            missing,
            is_condition,
            fails_apply_of: None,
            also: Vec::new(),
            never_settles: false,
            is_dormant: false,
        }
    }

    pub fn assuming(self, trail: &Trail) -> Self {
        Rejection { premise: self.premise.join(trail), ..self }
    }

    pub fn at_most(self, severity: Severity) -> Self {
        Rejection { severity: severity.min(self.severity), ..self }
    }
}

impl Context<'_> {
    /// `fixes` gets the places that the value passes, the one that fails last.
    pub fn reject(&self, rejection: Rejection, fixes: impl FnOnce(&[Location]) -> Vec<Fix>) {
        // Two guesses on top of each other are not worth a hint.
        let uses_default = rejection.premise.has(Marks::DEFAULT | Marks::BY_DEFAULT);
        if rejection.is_dormant || rejection.premise.has(Marks::ASSUMED) && uses_default && !self.trusts_defaults() {
            return;
        }
        if rejection.visit.is_some_and(|visit| is_behind_failed_validation(visit, &rejection.location)) {
            return;
        }
        let fails_at = rejection.marked.as_ref().unwrap_or(&rejection.location).first_line();
        let Some((location, mut trail, others)) = self.place_to_fix(&rejection, &fails_at) else { return };
        let severity = self.severity_of(&rejection);
        // For the caller, all failures in a third-party module are one mistake.
        let key = (location.clone(), Some(fails_at.clone()).filter(|it| self.root.owns(it.path())));
        let broken_template = rejection.template.as_ref().filter(|template| template.is_syntax_error);
        let key = broken_template.map_or(key, |template| (template.location.clone(), None));
        let earlier = self.found.borrow().rejections.get(&key).copied();
        if let Some(index) = earlier {
            let known = &mut self.found.borrow_mut().findings[index];
            if known.take_if(|known| known.severity < severity).is_none() {
                return;
            }
        }

        let mut message = rejection.template.as_ref().map_or(rejection.message, |it| it.message.clone());
        if location != fails_at && rejection.template.is_none() {
            let place = fails_at.as_written();
            let is_call =
                self.root.anchor() == Some(&location) || trail.first().is_some_and(|it| it.location == location);
            let lead = if is_call { "The error occurs inside this module, at" } else { "This value is used at" };
            message = message.explained(format!("{lead} {}:{}.", self.root.name_of(place.path()), place.start().line));
        }
        if let Some(key) = rejection.key.filter(|_| broken_template.is_none()) {
            message = message.explained(format!("This applies to the instance `{key}` of this block."));
        }
        let message = message.assuming(self.assumptions_in(&rejection.premise, Marks::DEFAULT | Marks::BY_DEFAULT));

        let whole = rejection.location.clone();
        let places: Vec<Location> =
            trail.iter().map(|note| note.location.clone()).chain([rejection.location]).collect();
        let is_one_line = fails_at.start().line == whole.end().line && fails_at.start().line == whole.start().line;
        if rejection.template.is_none() && !(trail.is_empty() && is_one_line) {
            trail.push(Note { message: "the error occurs here".into(), location: whole });
        }
        trail.extend(rejection.notes);
        let ends =
            others.into_iter().chain([fails_at.clone()]).filter(|end| *end != location && self.root.owns(end.path()));
        let before = self.found.borrow().findings.len();
        let finding = Finding {
            trail,
            ends: ends.collect(),
            fixes: self.fixes_for(severity, || fixes(&places)),
            outcome: rejection
                .fails_apply_of
                .as_ref()
                .map(|_| if rejection.never_settles { Outcome::NeverSettles } else { Outcome::ApplyFails }),
            also: rejection.also,
            address: rejection.fails_apply_of,
            missing: rejection.missing,
            fails_at: Some(fails_at.clone()),
            depends_on_inputs: rejection.visit.is_some(),
            ..Finding::plain("", severity, self.root.folder().into(), location, message)
        };
        self.add(match &rejection.template {
            Some(template) => template.receive(finding, &fails_at),
            None => finding,
        });
        let mut found = self.found.borrow_mut();
        if found.findings.len() > before {
            found.rejections.insert(key, before);
        }
    }

    fn severity_of(&self, rejection: &Rejection) -> Severity {
        let uses_default = rejection.premise.has(Marks::DEFAULT | Marks::BY_DEFAULT);
        // What is installed may be older than what the call now asks for.
        let is_installed = !self.root.owns(rejection.location.path());
        rejection.severity.min(match uses_default {
            _ if rejection.premise.has(Marks::ASSUMED) => Severity::Hint,
            true if !self.trusts_defaults() || self.fails_on_placeholders(rejection) => Severity::Hint,
            false if !is_installed && !rejection.premise.has(Marks::OTHER_STATE) => Severity::Error,
            _ => Severity::Warning,
        })
    }

    /// The one input that the value is made from, as far up as there is just one, and else the place that fails. With
    /// it come the way from there, and the other inputs.
    fn place_to_fix(&self, rejection: &Rejection, fails_at: &Location) -> Option<(Location, Vec<Note>, Vec<Location>)> {
        let (mut location, mut trail, mut others) = (fails_at.clone(), Vec::new(), Vec::new());
        let (mut visit, mut reading) = (rejection.visit, rejection.location.clone());
        let stays = rejection.stays && self.root.owns(fails_at.path());
        while let Some(current) = visit.filter(|_| !stays) {
            let mut inputs = self.inputs_of(current, &reading);
            inputs.truncate(MAX_INPUTS);
            let is_owned = self.root.owns(location.path());
            if inputs.len() > 1 && is_owned {
                if trail.is_empty() {
                    others.extend(inputs.iter().map(|input| input.value.first_line()));
                    trail = inputs.into_iter().flat_map(|input| input.trail).collect();
                }
                break;
            }
            let Some(input) = inputs.into_iter().next() else {
                if is_owned {
                    break;
                }
                let Some(caller) = &current.caller else { break };
                let call = caller.declaration().block();
                (location, visit) = (call.location_of(call.header()), Some(&*caller.visit));
                reading = location.clone();
                trail.insert(
                    0,
                    Note { message: format!("inside `{}`", caller.call.address), location: location.clone() },
                );
                continue;
            };
            reading = input.value;
            (location, visit) = (reading.first_line(), input.visit);
            trail.splice(0..0, input.trail);
        }
        let place = Some(location).filter(|it| self.root.owns(it.path()));
        Some((place.or_else(|| self.root.anchor().filter(|_| rejection.visit.is_some()).cloned())?, trail, others))
    }
}
