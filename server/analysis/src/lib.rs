//! Modules, references and the two plans.
