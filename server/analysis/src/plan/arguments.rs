//! The arguments that a module instance gets from its call.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, OnceLock};

use foreplan_syntax::Name;

use super::{Argument, CallInstance};
use crate::Table;

/// Each with its fingerprint, which takes a walk over all of its value.
#[derive(Debug, Default)]
pub(super) struct Arguments(Table<Name, (Argument, OnceLock<u64>)>);

impl Arguments {
    /// `reused` says of each whether it is that of the `earlier` call.
    pub fn of_call(all: &[Argument], reused: &[bool], earlier: Option<&CallInstance>) -> Arc<Arguments> {
        let earlier = earlier.and_then(|call| call.module.as_ref()).map(|module| &module.inputs.arguments);
        if let Some(earlier) = earlier.filter(|_| !reused.contains(&false)) {
            return earlier.clone();
        }
        let mut table = Table::with_capacity_and_hasher(all.len(), Default::default());
        for (argument, is_reused) in all.iter().zip(reused) {
            let old = earlier.filter(|_| *is_reused).and_then(|earlier| earlier.0.get(&argument.name));
            let known = old.map(|(_, known)| known.clone()).unwrap_or_default();
            // Of two with one name the first counts.
            table.entry(argument.name.clone()).or_insert((argument.clone(), known));
        }
        Arc::new(Arguments(table))
    }

    pub fn get(&self, name: &Name) -> Option<&Argument> {
        self.0.get(name).map(|(argument, _)| argument)
    }
}

impl FromIterator<Argument> for Arguments {
    fn from_iter<I: IntoIterator<Item = Argument>>(all: I) -> Arguments {
        Arguments(all.into_iter().map(|argument| (argument.name.clone(), (argument, OnceLock::new()))).collect())
    }
}

impl Hash for Arguments {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        for (argument, known) in self.0.values() {
            known.get_or_init(|| fingerprint(argument)).hash(hasher);
        }
    }
}

fn fingerprint(argument: &Argument) -> u64 {
    let mut hasher = DefaultHasher::new();
    (&argument.name, argument.site).hash(&mut hasher);
    argument.value.fingerprint(&mut hasher);
    hasher.finish()
}
