//! Unknown values that decide how many instances, blocks or elements there are.

pub mod collapsing_set_elements;
pub mod misplanned_value;
pub mod unknown_block_count;
pub mod unknown_count;
pub mod unknown_enabled;
pub mod unknown_for_each;
pub mod unknown_import_id;
mod unknown_instances;
mod whole_object;
