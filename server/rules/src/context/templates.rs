//! Moves a finding about a failed `templatefile` call to the place in the template that fails.

use foreplan_analysis::{Location, SecretText};
use foreplan_value::{Error, TemplateProblem};

use crate::context::Context;
use crate::finding::{Finding, Message, Note};
use crate::wording::sentence;

/// The place in one of the user's templates at which a call fails.
pub struct InTemplate {
    pub location: Location,
    pub message: Message,
    /// The template fails in the same way for every call.
    pub is_syntax_error: bool,
}

impl Context<'_> {
    /// None unless the error arose in a template that the user owns. `call` is where the error is reported otherwise.
    pub fn in_template(&self, error: &Error, call: &Location) -> Option<InTemplate> {
        let failure = error.template()?;
        let path = self.root.file_at(self.reader, &failure.path).filter(|path| self.root.owns(path))?;
        let source = self.reader.template(&path).filter(|it| it.text.get(failure.span.range()).is_some())?;
        // Terragrunt's values carry no marks, so any of them may be a secret.
        let is_secret = self.root.unit.as_ref().is_some_and(|unit| unit.reads(call.path()))
            || error.site().is_some_and(|site| self.root.secrets.has_secret_part(site));
        let find_secrets = || SecretText::of_template(&source, is_secret);
        self.template_secrets.borrow_mut().entry((source.id, is_secret)).or_insert_with(find_secrets);
        let call = call.as_written();
        let call = format!("{}:{}", self.root.name_of(call.path()), call.start().line);
        let message = match &failure.problem {
            TemplateProblem::Syntax(reason) => {
                let before = source.text[..failure.span.end as usize].rsplit('\n').next().unwrap_or_default();
                let help = if before.contains("${") { "To write a literal `${`, use `$${`." } else { "" };
                Message::new("This template has a syntax error.").explained(sentence(reason)).with_help(help)
            }
            TemplateProblem::MissingVariable(name) => {
                Message::new(format!("The template uses `{name}`, which is not passed to it."))
                    .with_help(format!("Add it to the call of `templatefile` at {call}."))
            }
            TemplateProblem::Evaluation(reason) => {
                Message::new(format!("The template cannot be rendered for the call at {call}."))
                    .explained(sentence(reason))
            }
        };
        let is_syntax_error = matches!(failure.problem, TemplateProblem::Syntax(_));
        Some(InTemplate { location: Location { source, span: failure.span }.first_line(), message, is_syntax_error })
    }

    /// Adds the secrets of the templates that findings point into. Whatever quotes those findings must mask them.
    pub fn add_template_secrets(&self, secrets: &mut SecretText) {
        self.template_secrets.borrow().values().for_each(|template| secrets.merge(template));
    }
}

impl InTemplate {
    /// Moves a finding into the template. Its earlier place becomes an end, so that a suppression there still applies.
    pub fn receive(&self, mut finding: Finding, call: &Location) -> Finding {
        let earlier = std::mem::replace(&mut finding.location, self.location.clone());
        finding.trail.push(Note { message: "the template is rendered here".into(), location: call.clone() });
        finding.ends.push(earlier.clone());
        Finding { in_configuration: Some(earlier), ..finding }
    }
}
