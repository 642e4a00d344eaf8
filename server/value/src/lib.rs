//! Partly known values, and the expression language over them.
