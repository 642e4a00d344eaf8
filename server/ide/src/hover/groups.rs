//! Groups the values in a hover, so that each is shown once, under the instances and environments that have it.

use foreplan_rules::Checker;
use foreplan_workspace::Environment;

use crate::markdown;

/// How many environments of one root are compared.
pub(super) const MAX_ENVIRONMENTS: usize = 32;
const MAX_GROUPS: usize = 5;
const MAX_NAMES: usize = 3;

/// One of the environments in which a root is evaluated for a hover.
#[derive(Clone, Copy)]
pub(super) struct Compared<'a> {
    pub environment: &'a Environment,
    /// How many environments of the root are evaluated.
    pub count: usize,
}

/// An instance that has a value, and the environments in which it has that value.
struct Holder<'a> {
    /// Empty if there is only one instance.
    name: String,
    environments: Vec<Compared<'a>>,
}

struct Group<'a> {
    holders: Vec<Holder<'a>>,
    /// The value, in Markdown.
    shown: String,
    assumptions: String,
}

/// The groups are in the order in which their values were first added.
#[derive(Default)]
pub(super) struct ValueGroups<'a>(Vec<Group<'a>>);

impl<'a> ValueGroups<'a> {
    /// Whether a new value would be neither shown nor needed to know that some are left out.
    pub fn is_full(&self) -> bool {
        self.0.len() > MAX_GROUPS
    }

    pub fn add(&mut self, name: String, compared: Option<Compared<'a>>, shown: String, assumptions: String) {
        let index = self.0.iter().position(|group| group.shown == shown).unwrap_or(self.0.len());
        if index == self.0.len() {
            if self.is_full() {
                return;
            }
            self.0.push(Group { holders: Vec::new(), shown, assumptions: String::new() });
        }
        let group = &mut self.0[index];
        if group.assumptions.is_empty() {
            group.assumptions = assumptions;
        }
        match group.holders.iter_mut().find(|holder| holder.name == name) {
            Some(holder) => {
                let is_new = |new: &Compared| {
                    !holder.environments.iter().any(|it| std::ptr::eq(it.environment, new.environment))
                };
                holder.environments.extend(compared.filter(is_new));
            }
            None => group.holders.push(Holder { name, environments: compared.into_iter().collect() }),
        }
    }

    /// With `is_partial`, some instances have no value, so even a single group says which instances it is for.
    pub fn sections(&self, checker: &Checker, is_partial: bool) -> Vec<String> {
        let (mut sections, mut previous) = (Vec::new(), None);
        for group in self.0.iter().take(MAX_GROUPS) {
            let is_named = self.0.len() > 1 || is_partial || group.depends_on_environment();
            let heading = group.heading(checker).filter(|_| is_named);
            sections.extend(heading.clone().filter(|_| heading != previous));
            previous = heading;
            sections.push(format!("{}{}", group.shown, group.assumptions));
        }
        if self.is_full() {
            let others = if self.0.iter().any(Group::depends_on_environment) {
                "environments or instances"
            } else {
                "instances"
            };
            sections.push(format!("Other {others} have other values, which are not shown."));
        }
        sections
    }
}

impl Group<'_> {
    fn depends_on_environment(&self) -> bool {
        self.holders.iter().any(Holder::depends_on_environment)
    }

    fn heading(&self, checker: &Checker) -> Option<String> {
        // The instances that have the value in the same environments are listed together.
        let mut parts: Vec<(Option<String>, Vec<String>)> = Vec::new();
        for holder in &self.holders {
            let (place, name) =
                (holder.place(checker), (!holder.name.is_empty()).then(|| markdown::code(&holder.name)));
            match parts.iter_mut().find(|(other, _)| *other == place) {
                Some((_, names)) => names.extend(name),
                None => parts.push((place, name.into_iter().collect())),
            }
        }
        let phrase = |(place, names): &(Option<String>, Vec<String>)| {
            let instances = (!names.is_empty()).then(|| format!("for {}", listed(names)));
            let words: Vec<String> = instances.into_iter().chain(place.clone()).collect();
            (!words.is_empty()).then(|| words.join(" "))
        };
        let phrases: Vec<String> = parts.iter().filter_map(phrase).collect();
        let more = (phrases.len() > MAX_NAMES).then(|| "and others".to_owned());
        let mut text = phrases.into_iter().take(MAX_NAMES).chain(more).collect::<Vec<_>>().join("; ");
        text.get_mut(..1)?.make_ascii_uppercase();
        Some(text + ":")
    }
}

impl Holder<'_> {
    fn depends_on_environment(&self) -> bool {
        self.environments.first().is_some_and(|first| self.environments.len() < first.count)
    }

    /// Names the environments, unless the instance has the value in all of them.
    fn place(&self, checker: &Checker) -> Option<String> {
        let name_of = |Compared { environment, .. }: &Compared| {
            let mark = if checker.is_selected(environment) { " (active)" } else { "" };
            Some(markdown::code(environment.name.as_ref()?) + mark)
        };
        let names: Vec<String> = self.environments.iter().filter_map(name_of).collect();
        let unnamed = if names.len() < self.environments.len() { ", and in unnamed environments" } else { "" };
        self.depends_on_environment().then(|| match names.len() {
            0 => "in unnamed environments".into(),
            1 => format!("in the environment {}{unnamed}", names[0]),
            _ => format!("in the environments {}{unnamed}", listed(&names)),
        })
    }
}

pub(super) fn listed(names: &[String]) -> String {
    let more = if names.len() > MAX_NAMES { format!(" and {} more", names.len() - MAX_NAMES) } else { String::new() };
    names[..names.len().min(MAX_NAMES)].join(", ") + &more
}

/// Says that a hover does not cover all environments.
pub(super) fn omission_note(compared: usize, total: usize) -> Option<String> {
    (compared < total).then(|| {
        format!("This covers {compared} of {total} environments. To see another one, make it the active environment.")
    })
}
