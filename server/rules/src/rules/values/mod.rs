//! Mistakes that appear when an expression is evaluated.

mod accesses;
mod declared_types;
pub mod failed_condition;
mod guards;
pub mod invalid_function_call;
pub mod invalid_index;
pub mod misplaced_sensitive_value;
pub mod unknown_attribute;
pub mod wrong_type;
