//! Finds the secrets in files that are not part of a root, where no reference shows what a value is used for.

use std::sync::Arc;

use foreplan_schemas::conventions::is_secret_name;
use foreplan_syntax::{Body, ExprKind};

use super::SecretText;
use super::text::Extent;
use crate::Source;

impl SecretText {
    /// Masks every value in a file, except for the addresses of local modules.
    pub fn of_all_values(source: &Arc<Source>) -> SecretText {
        let mut secrets = SecretText::default();
        secrets.add_if_broken(source);
        secrets.add_values(source, &source.tree.body, false);
        secrets
    }

    fn add_values(&mut self, source: &Arc<Source>, body: &Body, is_module: bool) {
        for attribute in &body.attributes {
            let value = &attribute.value;
            if is_module && value.as_str().is_some_and(|address| address.starts_with('.')) {
                continue;
            }
            // A secret that was written without quotes parses as a name.
            let hides_names = is_secret_name(&attribute.name.text) || matches!(value.kind, ExprKind::Variable(_));
            self.add(source, value.span, if hides_names { Extent::AllWords } else { Extent::Literals });
        }
        body.blocks.iter().for_each(|block| self.add_values(source, &block.body, block.kind.text == "module"));
    }
}
