//! Where a provider plans one thing and applies another.

pub mod changed_by_other_resource;
pub mod derived_from_unknown;
pub mod dropped_change;
pub mod endless_change;
pub mod known_faults;
pub mod stale_attribute;
pub mod two_owners;
pub mod unknown_default_tags;
pub mod unknown_in_set_block;
pub mod unknown_provider_setting;
pub mod unknown_tag_with_default_tags;
