//! Reports on generated data.

pub mod agreement;
pub mod candidates;
pub mod constraints;
pub mod coverage;
pub mod listing;
pub mod releases;

use foreplan_schemas::{Mode, Provider, Resource};

fn managed(provider: &Provider) -> impl Iterator<Item = (&str, &Resource)> {
    provider.names(Mode::Managed).filter_map(|name| Some((name, provider.resource(Mode::Managed, name)?)))
}

#[derive(Default, Clone, Copy)]
struct Share {
    part: usize,
    whole: usize,
}

impl Share {
    fn count(&mut self, is_part: bool) {
        self.part += usize::from(is_part);
        self.whole += 1;
    }
}

impl std::fmt::Display for Share {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.whole {
            0 => write!(f, "none"),
            whole => write!(f, "{:.1}% of {whole}", 100.0 * self.part as f64 / whole as f64),
        }
    }
}
